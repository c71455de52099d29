//! Samples that are not audio do no lasting harm.

use gst_audio::AUDIO_FORMAT_F32;
use speech_privacy_tests::{Rig, assert_same, rms};

use crate::{RATE_HZ, SPEECH, for_each_subject, phrase};

fn interrupted_by(stretch: &[f32]) -> Vec<f32> {
    [&SPEECH[..16_000], stretch, &SPEECH[16_000..48_000]].concat()
}

#[test]
fn nan_infinities_and_denormals_are_silence() {
    let bad = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MIN_POSITIVE / 2.0].repeat(1000);
    for_each_subject(|subject| {
        let expected = subject.run(RATE_HZ, &interrupted_by(&[0.0; 4000]));
        assert_same(&subject.run(RATE_HZ, &interrupted_by(&bad)), &expected);
    });
}

#[test]
fn the_stream_recovers_from_huge_values() {
    let huge = [f32::MAX, 1e20, f32::MIN, -1e9, 1e30].repeat(400);
    for_each_subject(|subject| {
        let output = subject.run(RATE_HZ, &interrupted_by(&huge));
        assert!(output.iter().all(|sample| sample.abs() < 8.0));
        let expected = subject.run(RATE_HZ, &interrupted_by(&[0.0; 2000]));
        let level = rms(&output[34_000..]) / rms(&expected[34_000..]);
        assert!((0.7..1.4).contains(&level), "a second later the level is {level} of the usual");
    });
}

#[test]
fn a_bad_channel_does_not_silence_the_downmix() {
    for_each_subject(|subject| {
        let [with_nan, with_silence] = [f32::NAN, 0.0].map(|right| {
            let mut rig = Rig::with_format(subject, AUDIO_FORMAT_F32, RATE_HZ, 2);
            rig.push(&phrase().iter().flat_map(|&left| [left, right]).collect::<Vec<_>>());
            rig.finish().samples()
        });
        assert_same(&with_nan, &with_silence);
    });
}
