//! What `vaeanonymize` and `gananonymize` do beyond the shared contract.

mod attributes;
mod keys;
mod levels;
mod packs;
mod sounds;
mod studio;
mod voices;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gst::prelude::*;
use speech_privacy_dsp::pitch::MeanPitchMeter;
use speech_privacy_tests::{Rig, Subject, assert_same, rms, speech};

const RATE_HZ: u32 = 16_000;

/// 3 s of a man.
static SPEECH: LazyLock<Vec<f32>> =
    LazyLock::new(|| speech::AUDIOBOOK.load(RATE_HZ)[..48_000].to_vec());

fn vae() -> Subject {
    Subject::element("vaeanonymize")
}

fn gan() -> Subject {
    Subject::element("gananonymize")
}

fn variants() -> [Subject; 3] {
    ["speaker", "gender", "accent"].map(|attribute| gan().with("attribute", attribute))
}

/// A failing test's captured output ends with the element's name.
fn for_each_element(check: impl Fn(&Subject)) {
    for element in [vae(), gan()] {
        println!("checking {element}");
        check(&element);
    }
}

fn shipped(pack: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../models").join(pack)
}

fn mean_pitch_hz(samples: &[f32]) -> f32 {
    let mut meter = MeanPitchMeter::new(RATE_HZ).unwrap();
    meter.push(samples);
    meter.mean_hz().expect("something is voiced")
}

fn semitones(hz: f32, from_hz: f32) -> f32 {
    12.0 * (hz / from_hz).log2()
}

fn level_db(samples: &[f32]) -> f32 {
    20.0 * (rms(samples) + 1e-9).log10()
}

fn scaled(samples: &[f32], db: f32) -> Vec<f32> {
    samples.iter().map(|sample| sample * 10f32.powf(db / 20.0)).collect()
}

/// The error that keeps an element from starting.
#[track_caller]
fn refusal(subject: &Subject) -> String {
    let (element, bus) = (subject.make(), gst::Bus::new());
    element.set_bus(Some(&bus));
    let result = element.set_state(gst::State::Paused);
    element.set_state(gst::State::Null).unwrap();
    assert!(result.is_err(), "{subject} started");
    let message = bus.pop_filtered(&[gst::MessageType::Error]).expect("an error is posted");
    let gst::MessageView::Error(error) = message.view() else { unreachable!() };
    error.error().to_string()
}

#[test]
fn latency_is_at_most_120_or_200_ms_and_griffin_lim_adds_its_own() {
    let latency = |subject: &Subject| Rig::without_caps(subject).latency().0;
    assert!(latency(&vae()) <= gst::ClockTime::from_mseconds(120));
    assert!(latency(&gan()) <= gst::ClockTime::from_mseconds(200));
    let added = latency(&vae().with("vocoder", "griffin-lim")) - latency(&vae());
    assert_eq!(added, gst::ClockTime::from_mseconds(30));
}

#[test]
fn the_back_ends_agree() {
    for_each_element(|element| {
        let [ours, theirs] = ["builtin", "onnxruntime"].map(|backend| {
            let mut rig = Rig::new(&element.with("backend", backend), RATE_HZ);
            let active = rig.element.property_value("active-backend");
            assert_eq!(active.serialize().unwrap(), backend);
            rig.push(&SPEECH);
            rig.finish().samples()
        });
        // The least difference in pitch moves all later pulses, so samples cannot be compared.
        // Where they fall also changes the level of a sound that has only a few.
        let chunks = ours.chunks(3200).zip(theirs.chunks(3200));
        let errors: Vec<_> = chunks.map(|(a, b)| (rms(a) - rms(b)) / (0.025 + rms(a))).collect();
        assert!(rms(&errors) < 0.05 && errors.iter().all(|error| error.abs() < 0.2), "{errors:?}");
        assert!(semitones(mean_pitch_hz(&ours), mean_pitch_hz(&theirs)).abs() < 0.2);
    });
}

#[test]
fn a_batch_adds_its_wait_to_the_latency_and_changes_no_sample() {
    for_each_element(|element| {
        for (backend, rate_hz) in [("builtin", 16_000), ("builtin", 11_025), ("onnxruntime", 8000)]
        {
            let [single, batched] = [1, 7].map(|batch| {
                let subject = element.with("backend", backend).with("batch", batch);
                let mut rig = Rig::new(&subject, rate_hz);
                // What is learnt of the speaker while draining lasts into the next part.
                for part in SPEECH.chunks(17_000) {
                    rig.push(part);
                    rig.segment(1.0);
                }
                (rig.latency().0.seconds_f64(), rig.finish().samples())
            });
            assert!((batched.0 - single.0 - 0.12).abs() < 0.001);
            assert_same(&batched.1, &single.1);
        }
    });
}

#[test]
fn streams_that_batch_together_report_the_wait_and_give_their_own_samples() {
    for_each_element(|element| {
        let run = |stream: usize, wait: u32| {
            let mut rig = Rig::new(&element.with("batch-wait", wait), 16_000);
            SPEECH[4000 * stream..][..16_000].chunks(320).for_each(|part| rig.push(part));
            (rig.latency().0, rig.finish().samples())
        };
        // It has started, and then gets no sound.
        let _stalled = Rig::new(&element.with("batch-wait", 10), 16_000);
        std::thread::scope(|scope| {
            for stream in 0..4 {
                scope.spawn(move || {
                    let [shared, alone] = [7, 0].map(|wait| run(stream, wait));
                    assert_eq!((shared.0 - alone.0).mseconds(), 7);
                    assert_same(&shared.1, &alone.1);
                });
            }
        });
    });
}

#[test]
fn a_live_pack_runs_on_the_built_in_back_end_unless_a_library_is_named() {
    let active = |subject: &Subject| {
        Rig::without_caps(subject).element.property_value("active-backend").serialize().unwrap()
    };
    assert_eq!(active(&vae()), "builtin");
    let library = std::env::var("ORT_DYLIB_PATH").unwrap();
    assert_eq!(active(&vae().with("onnxruntime-path", library)), "onnxruntime");
}
