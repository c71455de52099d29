//! Where the output's pitch lands.

use std::f32::consts::TAU;

use speech_privacy_dsp::pitch::{DEFAULT_TARGET_HZ, PitchSettings};

use crate::signals::*;

#[track_caller]
fn assert_near(samples: &[f32], hz: f32, semitones: f32) {
    let error = semitones_above(samples, RATE_HZ, hz);
    assert!(error.abs() < semitones, "{error} semitones from {hz} Hz");
}

#[test]
fn any_voice_is_at_the_target_after_a_second() {
    for settings in modes() {
        for hz in [62.0, 100.0, 170.0, 240.0, 480.0] {
            let output = run(settings, RATE_HZ, &steady(2.0, hz));
            assert_near(&output[SECOND..], DEFAULT_TARGET_HZ, 1.0);
        }
    }
}

#[test]
fn a_fixed_source_gives_a_fixed_interval_at_any_rate() {
    for settings in modes() {
        for rate_hz in [8000, 22_050, 48_000, 192_000] {
            let fixed = PitchSettings { source_hz: Some(100.0), target_hz: 150.0, ..settings };
            let output = run(fixed, rate_hz, &vowel(rate_hz, 0.4, &TUBE_HZ, |_| 120.0));
            assert!(
                semitones_above(&output, rate_hz, 180.0).abs() < 0.15,
                "{settings:?} {rate_hz}"
            );
        }
    }
}

#[test]
fn a_speaker_at_the_target_is_moved_by_half_a_semitone() {
    for settings in shifters() {
        let fixed = PitchSettings { source_hz: Some(DEFAULT_TARGET_HZ), ..settings };
        let output = run(fixed, RATE_HZ, &steady(1.0, DEFAULT_TARGET_HZ));
        assert!((semitones_above(&output, RATE_HZ, DEFAULT_TARGET_HZ).abs() - 0.5).abs() < 0.05);
    }
}

#[test]
fn intonation_keeps_its_range() {
    let melody = |time_s: f32| 110.0 * (3.0 / 12.0 * (TAU * time_s).sin()).exp2();
    let input = vowel(RATE_HZ, 7.0, &TUBE_HZ, melody);
    let range = |samples: &[f32]| {
        let about = |start: usize| &samples[6 * SECOND + start..][..SECOND / 10];
        semitones_above(about(SECOND / 5), RATE_HZ, 100.0)
            - semitones_above(about(7 * SECOND / 10), RATE_HZ, 100.0)
    };
    for settings in shifters() {
        let kept = range(&run(settings, RATE_HZ, &input)) / range(&input);
        assert!((kept - 1.0).abs() < 0.1, "{kept} of the range is left");
    }
}

#[test]
fn a_new_speaker_is_at_the_target_after_a_second() {
    for (first, second) in [(110.0, 210.0), (220.0, 100.0), (120.0, 175.0)] {
        let input = [steady(10.0, first), vec![0.0; SECOND / 4], steady(2.0, second)].concat();
        let output = run(PitchSettings::default(), RATE_HZ, &input);
        assert_near(&output[output.len() - SECOND..], DEFAULT_TARGET_HZ, 1.0);
    }
}

#[test]
fn hum_before_the_speech_does_not_count() {
    let hum: Vec<f32> = steady(8.0, 100.0).iter().map(|sample| 0.01 * sample).collect();
    let output = run(PitchSettings::default(), RATE_HZ, &[hum, steady(2.0, 125.0)].concat());
    assert_near(&output[9 * SECOND..], DEFAULT_TARGET_HZ, 1.0);
}

#[test]
fn the_target_can_change_while_running() {
    for settings in shifters() {
        let (mut stream, controls) = stream(settings, RATE_HZ);
        let (input, mut output) = (steady(4.0, 120.0), Vec::new());
        stream.push(&input[..3 * SECOND], &mut output).unwrap();
        controls.update(|settings| settings.target_hz = 250.0);
        stream.push(&input[3 * SECOND..], &mut output).unwrap();
        assert_near(&output[3 * SECOND + SECOND / 10..], 250.0, 1.0);
    }
}
