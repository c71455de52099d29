//! The properties of `pitchstandardize` reach its engine.

use gst::prelude::*;
use speech_privacy_dsp::pitch::MeanPitchMeter;
use speech_privacy_tests::{Rig, Subject, speech};

const RATE_HZ: u32 = 16_000;

fn element() -> Subject {
    Subject::element("pitchstandardize")
}

fn mean_hz(samples: &[f32]) -> f32 {
    let mut meter = MeanPitchMeter::new(RATE_HZ).unwrap();
    meter.push(samples);
    meter.mean_hz().expect("something is voiced")
}

#[track_caller]
fn assert_near(samples: &[f32], expected_hz: f32) {
    let semitones = 12.0 * (mean_hz(samples) / expected_hz).log2();
    assert!(semitones.abs() < 2.0, "{semitones} semitones from {expected_hz} Hz");
}

#[test]
fn the_target_can_change_while_playing() {
    let input = speech::AUDIOBOOK.load(RATE_HZ);
    let mut rig = Rig::new(&element(), RATE_HZ);
    rig.push(&input);
    assert_near(&rig.take_output().samples(), 170.0);
    rig.element.set_property("target-pitch", 240.0);
    rig.push(&input);
    assert_near(&rig.finish().samples(), 240.0);
}

#[test]
fn a_fixed_source_pitch_fixes_the_interval() {
    let input = speech::AUDIOBOOK.load(RATE_HZ);
    let subject = element().with("source-pitch", 300).with("target-pitch", 400);
    assert_near(&subject.run(RATE_HZ, &input), mean_hz(&input) * 400.0 / 300.0);
}

#[test]
fn only_what_leaves_latency_alone_may_change_while_playing() {
    let element = element().make();
    let flags = |name| element.find_property(name).unwrap().flags();
    for name in ["target-pitch", "source-pitch", "formants", "on-error"] {
        assert!(flags(name).contains(gst::PARAM_FLAG_MUTABLE_PLAYING), "{name}");
    }
    for name in ["engine", "channel-mode"] {
        assert!(flags(name).contains(gst::PARAM_FLAG_MUTABLE_READY), "{name}");
    }
}
