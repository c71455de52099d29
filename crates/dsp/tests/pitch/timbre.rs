//! What becomes of formants and of the long-term spectrum.

use speech_privacy_dsp::pitch::{Formants, PitchSettings};

use crate::signals::*;

/// Low, so that the output's harmonics trace its envelope finely.
const OUTPUT_HZ: f32 = 70.0;

/// The amplitudes of the output's harmonics, from number 0, once the engine has settled.
fn harmonics(settings: PitchSettings, input: &[f32], hz: f32) -> Vec<f32> {
    let fixed = PitchSettings { source_hz: Some(hz), target_hz: OUTPUT_HZ, ..settings };
    let output = run(fixed, RATE_HZ, input);
    let settled = &output[output.len() - SECOND / 5..][..SECOND / 16];
    (0..54).map(|harmonic| amplitude_at(settled, harmonic as f32 * OUTPUT_HZ)).collect()
}

/// The centre of power within 15% of `near_hz`.
fn formant(harmonics: &[f32], near_hz: f32) -> f32 {
    let powers =
        harmonics.iter().zip(0..).map(|(amplitude, k)| (k as f32 * OUTPUT_HZ, amplitude.powi(4)));
    let near = powers.filter(|(hz, _)| (hz / near_hz - 1.0).abs() < 0.15);
    near.clone().map(|(hz, power)| hz * power).sum::<f32>()
        / near.map(|(_, power)| power).sum::<f32>()
}

#[test]
fn preserve_leaves_the_formants_where_they_are() {
    for settings in shifters() {
        let harmonics = harmonics(settings, &steady(1.0, 100.0), 100.0);
        for hz in &TUBE_HZ[..3] {
            let found = formant(&harmonics, *hz);
            assert!((found / hz - 1.0).abs() < 0.03, "{hz} Hz moved to {found}");
        }
    }
}

#[test]
fn standardize_brings_long_and_short_vocal_tracts_together() {
    for plain in shifters() {
        let settings = PitchSettings { formants: Formants::Standardize, ..plain };
        let [long, short] = [(0.98, 110.0), (1.16, 200.0)].map(|(scale, hz)| {
            let input = vowel(RATE_HZ, 5.0, &TUBE_HZ.map(|formant| formant * scale), |_| hz);
            formant(&harmonics(settings, &input, hz), 1600.0)
        });
        assert!((short / long - 1.0).abs() < 0.06, "{long} and {short} Hz were 18% apart");
    }
}

#[test]
fn standardize_evens_out_a_microphones_tilt() {
    let dull = steady(4.0, 110.0);
    let bright: Vec<f32> = dull.windows(2).map(|pair| pair[1] - 0.8 * pair[0]).collect();
    let difference_db = |settings: PitchSettings| {
        let [dull, bright] = [&dull, &bright].map(|input| {
            let harmonics = harmonics(settings, input, 110.0);
            power_db(&harmonics[30..45]) - power_db(&harmonics[3..12])
        });
        bright - dull
    };
    for plain in shifters() {
        let standardized =
            difference_db(PitchSettings { formants: Formants::Standardize, ..plain });
        assert!(standardized.abs() < 0.5 * difference_db(plain), "{standardized} dB are left");
    }
}
