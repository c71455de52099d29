//! A muxer's random numbers leave no trace. This seeds GLib's, so it has a process of its own.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use speech_privacy_media::{Draft, Format, Input, Transcoder};

#[test]
fn matroska_is_the_same_whatever_track_ids_the_muxer_draws() {
    gst::init().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [original, copy] = ["in.mkv", "out.mkv"].map(|name| folder.path().join(name));
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args("-v error -nostdin -f lavfi -i sine=d=0.1:r=48000 -c:a flac".split(' '));
    // Some of these 256 tracks draw a short id.
    assert!(ffmpeg.args(["-map", "0"].repeat(4)).arg(&original).status().unwrap().success());
    let input = Input::open(&original).unwrap();
    let written = |seed| {
        gst::glib::random_set_seed(seed);
        let draft = Draft::start(&copy).unwrap();
        let transcoder = Transcoder { input: &input, channel: None, format: Format::Mkv };
        let result = transcoder.write(&draft, |mut decoder, sink| {
            while let Some(frames) = decoder.next_frames(&|_| ())? {
                sink(&frames)?;
            }
            Ok(())
        });
        result.and_then(|_| draft.publish()).unwrap();
        fs::read(&copy).unwrap()
    };
    assert_eq!((0..64).map(written).collect::<HashSet<_>>().len(), 1);
}
