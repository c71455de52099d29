//! What a C program cannot show. `tests/system/hosts` has the rest.

use std::path::Path;

use speech_privacy_anonymizer::{Sample, Settings};

use crate::stream::{open, run};

#[test]
fn the_header_is_the_generated_one() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/api.rs"));
    let (mut generated, header) = (Vec::new(), folder.join("include/speechprivacy.h"));
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == generated, "run this again with UPDATE_HEADER=1");
}

/// It panics as it is written, which is outside the anonymizer's own guard.
#[derive(Clone, Copy, Default, PartialEq)]
struct Trap(f32);

impl Sample for Trap {
    fn to_f32(self) -> f32 {
        self.0
    }

    fn from_f32(_: f32) -> Self {
        panic!()
    }
}

#[test]
fn a_panic_becomes_silence_and_a_failure() {
    let settings = Settings::from_pairs([("method", "pitch")]).unwrap();
    let (mut stream, mut sound) = (open(&settings, 16_000, 1).unwrap(), [Trap(0.5); 8000]);
    let place = sound.as_mut_ptr();
    // SAFETY: the buffer has that many samples.
    assert!(!unsafe { run(Some(&mut stream), place, place, 8000) });
    assert!(sound == [Trap(0.0); 8000]);
    assert_eq!(stream.anonymizer().failure(), Some("the library panicked"));
}
