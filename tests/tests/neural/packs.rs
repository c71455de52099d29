//! `model`.

use std::fs;
use std::path::PathBuf;

use gst::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use speech_privacy_tests::{Rig, Subject, assert_same, rms};

use crate::{RATE_HZ, SPEECH, for_each_element, gan, refusal, shipped, vae};

/// A copy of an element's own pack, to spoil.
struct Copy(tempfile::TempDir, Subject);

impl Copy {
    fn new(element: &Subject) -> Self {
        let copy = Self(tempfile::tempdir().unwrap(), element.clone());
        let pack = shipped(element.name().trim_end_matches("anonymize"));
        for name in ["manifest.json", "model.onnx"] {
            fs::copy(pack.join(name), copy.path(name)).unwrap();
        }
        copy
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn change(self, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        let mut bytes = fs::read(self.path(name)).unwrap();
        change(&mut bytes);
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn with(self, pointer: &str, value: Value) -> Self {
        self.change("manifest.json", |bytes| {
            let mut manifest: Value = serde_json::from_slice(bytes).unwrap();
            *manifest.pointer_mut(pointer).unwrap() = value;
            *bytes = manifest.to_string().into_bytes();
        })
    }

    fn subject(&self) -> Subject {
        self.1.with("model", self.0.path().display())
    }

    #[track_caller]
    fn is_refused_for(&self, cause: &str) {
        for backend in ["builtin", "onnxruntime"] {
            let error = refusal(&self.subject().with("backend", backend));
            assert!(error.contains(cause), "{error}");
        }
    }
}

#[test]
fn the_shipped_pack_is_the_one_compiled_in() {
    for_each_element(|element| {
        let copy = Copy::new(element).change("manifest.json", |bytes| {
            let text = String::from_utf8_lossy(bytes).replace('\n', "\r\n");
            *bytes = format!("\u{feff}{text}").into_bytes();
        });
        let input = &SPEECH[..12_000];
        let expected = element.run(RATE_HZ, input);
        for name in ["", "manifest.json", "model.onnx"] {
            assert_same(
                &element.with("model", copy.path(name).display()).run(RATE_HZ, input),
                &expected,
            );
        }
    });
}

#[test]
fn a_pack_sounds_the_same_in_either_format_version() {
    let [first, second] = [1, 2].map(|version| {
        let copy = Copy::new(&vae()).with("/format_version", json!(version));
        copy.subject().run(RATE_HZ, &SPEECH[..12_000])
    });
    assert_same(&first, &second);
}

#[test]
fn a_pack_brings_its_own_voices() {
    let renamed = Copy::new(&vae()).with("/voices/1/name", json!("bass"));
    let input = &SPEECH[..12_000];
    let expected = vae().with("voice", "deep").run(RATE_HZ, input);
    assert_same(&renamed.subject().with("voice", "bass").run(RATE_HZ, input), &expected);
}

#[test]
fn a_pack_that_leaves_out_expansion_and_voicing_gets_their_defaults() {
    let spoken = |rendering| {
        Copy::new(&vae()).with("/rendering", rendering).subject().run(RATE_HZ, &SPEECH[..12_000])
    };
    let stated = |expansion: f32, full: f32| {
        spoken(
            json!({"contrast": 0, "intonation": 1, "expansion": expansion, "voicing": [-1, full]}),
        )
    };
    let left_out = spoken(json!({"contrast": 0, "intonation": 1}));
    assert_same(&left_out, &stated(0.0, 1.0));
    assert!(left_out != stated(0.2, 1.0) && left_out != stated(0.0, 3.0));
}

#[test]
fn the_upper_contrast_spares_the_first_formant() {
    let spoken = |upper: f32| {
        let pack = Copy::new(&vae()).with("/rendering/upper_contrast", json!(upper));
        pack.subject().run(RATE_HZ, &SPEECH[..24_000])
    };
    let (plain, sharp) = (spoken(0.0), spoken(0.7));
    let change: Vec<f32> = plain.iter().zip(&sharp).map(|(plain, sharp)| sharp - plain).collect();
    // Sums keep what lies under 500 Hz, and differences what lies well above.
    let low = |samples: &[f32]| samples.windows(32).map(|w| w.iter().sum()).collect::<Vec<f32>>();
    let high = |samples: &[f32]| samples.windows(2).map(|w| w[1] - w[0]).collect::<Vec<f32>>();
    let [below, above] = [low, high].map(|band| rms(&band(&change)) / rms(&band(&plain)));
    assert!(above > 0.2 && below < above / 2.0, "{below} below, and {above} above");
}

#[test]
fn missing_damaged_and_oversized_files_are_named() {
    for_each_element(|element| {
        assert!(
            refusal(&element.with("model", "/no/such/pack")).contains("cannot read /no/such/pack")
        );
        let copy = Copy::new(element).change("model.onnx", |bytes| bytes[70_000] ^= 1);
        copy.is_refused_for("model.onnx is damaged");
        let copy = copy.change("model.onnx", |bytes| bytes.truncate(1000));
        copy.is_refused_for("model.onnx is truncated");
        fs::File::create(copy.path("model.onnx")).unwrap().set_len(1 << 34).unwrap();
        copy.is_refused_for("model.onnx is over the limit of 256 MiB");
        fs::remove_file(copy.path("model.onnx")).unwrap();
        copy.is_refused_for("model.onnx: No such file");
        let copy = copy.change("manifest.json", |bytes| bytes.truncate(500));
        copy.is_refused_for("manifest.json is not a valid manifest: EOF");
    });
}

#[test]
fn a_newer_or_senseless_manifest_is_refused() {
    for_each_element(|element| {
        for (pointer, value, cause) in [
            ("", json!({"format_version": 3}), "format 3, which is newer than 2"),
            ("/rate_hz", json!(24_000), "rate_hz"),
            ("/delay", json!(1u64 << 40), "delay"),
            ("/states/0/shape", json!([1u64 << 40, 1u64 << 40]), "limit of 16 MiB"),
            ("/states/0/shape", json!([3, 3]), "The model cannot be run"),
            ("/states/0/input", json!("absent"), "The model cannot be run"),
            ("/donors/1/code", json!([1.0]), "codes of one length"),
            ("/rendering/expansion", json!(-1), "expansion"),
            ("/rendering/upper_contrast", json!(3), "upper_contrast"),
            ("/rendering/voicing", json!([1, 1]), "voicing"),
            ("/voices", json!([]), "no voices"),
            ("/voices/1/name", json!("random"), "already taken"),
            ("/voices/1/pitch_hz", json!(0), "voice \"deep\": pitch_hz"),
            ("/voice_range/0/blend", json!([1.0]), "voice_range: blend"),
        ] {
            Copy::new(element).with(pointer, value).is_refused_for(cause);
        }
    });
}

#[test]
fn a_graph_that_is_not_onnx_is_refused() {
    for_each_element(|element| {
        let junk = b"not a graph";
        let record = json!({"bytes": junk.len(), "sha256": format!("{:x}", Sha256::digest(junk))});
        let copy = Copy::new(element).change("model.onnx", |bytes| *bytes = junk.into());
        copy.with("/model", record).is_refused_for("The model cannot be run");
    });
}

#[test]
fn a_graph_with_other_operators_is_left_to_onnx_runtime() {
    let mut graph = fs::read(shipped("vae").join("model.onnx")).unwrap();
    // A node's `op_type`.
    let at = graph.windows(5).position(|field| field == b"\x22\x03Erf").unwrap();
    graph[at + 2..at + 5].copy_from_slice(b"Sin");
    let hash = json!(format!("{:x}", Sha256::digest(&graph)));
    let copy = Copy::new(&vae()).change("model.onnx", |bytes| *bytes = graph);
    let copy = copy.with("/model/sha256", hash);
    assert!(refusal(&copy.subject().with("backend", "builtin")).contains("\"Sin\" cannot be run"));
    let active = Rig::without_caps(&copy.subject()).element.property_value("active-backend");
    assert_eq!(active.serialize().unwrap(), "onnxruntime");
}

#[test]
fn senseless_attributes_are_refused() {
    for (attributes, cause) in [
        (json!([]), "a gan pack lists attributes"),
        (json!(["gender", "gender", "accent"]), "repeated"),
        (json!(["gender", "age", "accent"]), "unknown variant `age`"),
        (json!(["gender"]), "The model cannot be run"),
    ] {
        Copy::new(&gan()).with("/attributes", attributes).is_refused_for(cause);
    }
}

#[test]
fn each_pack_is_under_its_size() {
    let bytes = |pack| -> u64 {
        let files = fs::read_dir(shipped(pack)).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
    };
    assert!(bytes("vae") < 12_000_000);
    assert!(bytes("gan") < 25_000_000);
    assert!(bytes("studio") < 15_000_000);
}
