//! The tracker. One octave error in twenty frames would move these means by 0.6 semitones.

use std::f32::consts::TAU;

use speech_privacy_dsp::pitch::MeanPitchMeter;

use crate::signals::*;

const PITCHES_HZ: [f32; 9] = [60.0, 75.0, 100.0, 130.0, 170.0, 220.0, 290.0, 380.0, 500.0];

#[track_caller]
fn assert_tracks(samples: &[f32], rate_hz: u32, hz: f32) {
    let error = semitones_above(samples, rate_hz, hz);
    assert!(error.abs() < 0.2, "{hz} Hz at a rate of {rate_hz} is off by {error} semitones");
}

#[test]
fn it_holds_from_60_to_500_hz_at_any_rate() {
    for rate_hz in [8000, 11_025, 16_000, 44_100, 96_000] {
        for hz in PITCHES_HZ {
            assert_tracks(&vowel(rate_hz, 0.4, &TUBE_HZ, |_| hz), rate_hz, hz);
        }
    }
}

#[test]
fn it_holds_in_noise_as_loud_as_the_voice() {
    let mut random = fastrand::Rng::with_seed(1);
    for hz in PITCHES_HZ {
        let voice = steady(1.0, hz);
        let width = 12f32.sqrt() * 10f32.powf(power_db(&voice) / 20.0);
        let noisy: Vec<f32> =
            voice.iter().map(|sample| sample + width * (random.f32() - 0.5)).collect();
        assert_tracks(&noisy, RATE_HZ, hz);
    }
}

#[test]
fn it_holds_in_the_telephone_band_with_no_fundamental() {
    for hz in PITCHES_HZ {
        let harmonics = ((300.0 / hz).ceil() as usize).max(2)..=(3400.0 / hz) as usize;
        let sample = |index: usize| {
            let cycle = (hz * index as f32 / 8000.0).fract();
            harmonics.clone().map(|k| k as f32).map(|k| 0.1 * (TAU * k * cycle).sin() / k).sum()
        };
        assert_tracks(&(0..8000).map(sample).collect::<Vec<f32>>(), 8000, hz);
    }
}

#[test]
fn a_formant_on_the_second_harmonic_is_not_taken_for_the_pitch() {
    for hz in [130.0, 170.0, 220.0] {
        assert_tracks(&vowel(RATE_HZ, 0.5, &[2.0 * hz, 2200.0, 3000.0], |_| hz), RATE_HZ, hz);
    }
}

#[test]
fn silence_noise_and_bad_samples_have_no_pitch() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut meter = MeanPitchMeter::new(RATE_HZ).unwrap();
    meter.push(&[0.0; SECOND]);
    meter.push(&[f32::NAN; SECOND]);
    meter.push(&std::array::from_fn::<_, SECOND, _>(|_| random.f32() - 0.5));
    assert_eq!(meter.mean_hz(), None);
}
