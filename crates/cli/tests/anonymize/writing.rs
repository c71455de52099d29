//! Each format that can be written.

use speech_privacy_tests::rms;

use crate::folder::{FRAMES, Folder};

#[test]
fn each_extension_gives_its_format_with_the_same_rate_channels_and_length() {
    let folder = Folder::new();
    folder.run("ffmpeg -i in.wav -ar 44100 -ac 2 stereo.wav");
    let seconds = FRAMES as f64 / 16_000.0;
    // MP3 and AAC pad to whole packets, and Opus has no 44.1 kHz.
    for (name, codec, rate_hz, padding_s) in [
        ("out.WAV", "pcm_s16le", 44_100, 0.0),
        ("out.flac", "flac", 44_100, 0.0),
        ("out.ogg", "vorbis", 44_100, 0.0),
        ("out.oga", "vorbis", 44_100, 0.0),
        ("out.opus", "opus", 48_000, 0.0),
        ("out.mp3", "mp3", 44_100, 0.06),
        ("out.m4a", "aac", 44_100, 0.06),
    ] {
        folder.run(&format!("anonymize stereo.wav {name}"));
        assert_eq!(folder.layout(name), format!("{codec},{rate_hz},2"));
        let samples = folder.samples(name);
        let surplus_s = samples.len() as f64 / 2.0 / f64::from(rate_hz) - seconds;
        assert!((-1e-4..padding_s + 1e-4).contains(&surplus_s), "{name}: {surplus_s} s");
        assert!(rms(&samples) > 0.01, "{name}");
    }
}

#[test]
fn format_overrides_the_extension() {
    let folder = Folder::new();
    folder.run("anonymize in.wav out.bin --format flac; anonymize in.wav - --format flac >piped");
    assert_eq!(folder.layout("out.bin"), "flac,16000,1");
    assert!(folder.read("piped") == folder.read("out.bin"));
}

#[test]
fn separate_channels_keep_their_places_whatever_their_names() {
    let folder = Folder::new();
    // FLAC's four channels are not named as these are.
    folder.run(
        "ffmpeg -i in.wav -af 'pan=4.0|c2=c0' four.wav
         anonymize four.wav out.flac --set channel-mode=separate",
    );
    let samples = folder.samples("out.flac");
    let is_heard = |channel| samples.iter().skip(channel).step_by(4).any(|&x| x.abs() > 0.01);
    assert_eq!([0, 1, 2, 3].map(is_heard), [false, false, true, false]);
}

#[test]
fn no_tag_is_carried_over() {
    let folder = Folder::new();
    let names_artist = |name: &str| folder.read(name).windows(10).any(|text| text == b"AdaExample");
    for format in ["wav", "flac", "mp3", "ogg", "opus", "m4a"] {
        let (input, output) = (format!("tagged.{format}"), format!("out.{format}"));
        folder.run(&format!(
            "ffmpeg -i in.wav -t 1 -metadata artist=AdaExample {input}; anonymize {input} {output}"
        ));
        assert!(names_artist(&input) && !names_artist(&output), "{format}");
    }
}

#[test]
fn a_format_that_cannot_hold_the_recording_is_refused() {
    let folder = Folder::new();
    folder.run("ffmpeg -i in.wav -ac 6 six.wav; ffmpeg -i in.wav -ar 96000 fine.wav");
    folder.refuses("anonymize six.wav out.mp3", "mp3 cannot hold 6 channels at 16000 Hz");
    folder.refuses("anonymize fine.wav out.mp3", "mp3 cannot hold 1 channel at 96000 Hz");
    folder.refuses("anonymize in.wav out.xyz", "end it in .wav, .flac");
    folder.refuses("anonymize in.wav out", "or give --format");
}
