//! `voice-key` and `voice-key-file`.

use gst::prelude::*;
use speech_privacy_tests::{Subject, assert_same};

use crate::{RATE_HZ, SPEECH, refusal, vae};

const KEY: &str = "correct hörse";

fn speak(subject: &Subject) -> Vec<f32> {
    subject.run(RATE_HZ, &SPEECH[..12_000])
}

fn with_key_file(bytes: &[u8]) -> (Subject, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    (vae().with("voice-key-file", file.path().display()), file)
}

#[test]
fn a_key_alone_decides_the_voice() {
    let keyed = speak(&vae().with("voice-key", KEY));
    assert_same(&speak(&vae().with("voice-key", KEY).with("voice", "random")), &keyed);
    assert!(speak(&vae().with("voice-key", "another")) != keyed);
    assert!(speak(&vae()) != keyed);
}

#[test]
fn a_key_file_gives_the_same_voice_however_it_was_saved() {
    let expected = speak(&vae().with("voice-key", KEY));
    let from_windows = format!("\u{feff}{KEY}\r\n");
    for bytes in [
        KEY.into(),
        "correct\u{a0}ho\u{308}rse".into(),
        format!("{KEY} \n\n").into_bytes(),
        from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        from_windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        from_windows.into_bytes(),
    ] {
        assert_same(&speak(&with_key_file(&bytes).0), &expected);
    }
    let [one, other] = [b"\x80\xff\n", b"\x80\xfe\n"].map(|bytes| speak(&with_key_file(bytes).0));
    assert!(one != other);
}

#[test]
fn a_key_cannot_be_read_back() {
    let property = vae().make().find_property("voice-key").unwrap();
    assert!(!property.flags().contains(gst::glib::ParamFlags::READABLE));
}

#[test]
fn a_bad_key_is_refused_and_never_quoted() {
    let (blank, _blank_file) = with_key_file(b" \r\n");
    let (huge, _huge_file) = with_key_file(&KEY.repeat(10_000).into_bytes());
    for (subject, cause) in [
        (blank.with("voice-key", KEY), "not both"),
        (blank, "is empty"),
        (huge, "limit of 64 KiB"),
        (vae().with("voice-key-file", KEY), "No such file"),
        (vae().with("voice-key-file", "/dev/zero"), "not a regular file"),
    ] {
        let error = refusal(&subject);
        assert!(error.contains(cause) && !error.contains(KEY), "{error}");
    }
}
