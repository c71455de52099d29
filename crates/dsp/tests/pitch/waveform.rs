//! Faults that would be heard: clicks, holes, clipping, and sound out of its place.

use speech_privacy_dsp::pitch::{MAX_HOLD, PITCH_RANGE_HZ, PitchSettings};

use crate::signals::*;

const TEN_MS: usize = SECOND / 100;

#[test]
fn a_jump_of_the_target_makes_no_click() {
    // A click has energy at every frequency, and this vowel has next to none high up.
    let input = vowel(RATE_HZ, 2.0, &[500.0, 900.0], |_| 120.0);
    for settings in shifters() {
        let (mut stream, controls) = stream(settings, RATE_HZ);
        let mut output = Vec::new();
        for (piece, target_hz) in input.chunks(SECOND / 4).zip([170.0, 90.0, 300.0].iter().cycle())
        {
            controls.update(|settings| settings.target_hz = *target_hz);
            stream.push(piece, &mut output).unwrap();
        }
        let difference =
            |signal: Vec<f32>, _| signal.windows(2).map(|pair| 0.5 * (pair[1] - pair[0])).collect();
        let highs = (0..4).fold(output[SECOND / 10..].to_vec(), difference);
        assert!(peak(&highs) < 0.001 * peak(&output), "{settings:?}: {}", peak(&highs));
    }
}

#[test]
fn a_sound_is_as_loud_as_it_was_from_its_first_moment_to_its_last() {
    let mut random = fastrand::Rng::with_seed(1);
    let hiss: Vec<f32> = (0..SECOND / 2).map(|_| 0.2 * (random.f32() - 0.5)).collect();
    for settings in shifters() {
        for input in [steady(0.5, 100.0), steady(0.5, 250.0), hiss.clone()] {
            let output = run(settings, RATE_HZ, &input);
            for (output, input) in output.chunks(2 * TEN_MS).zip(input.chunks(2 * TEN_MS)) {
                let change_db = power_db(output) - power_db(input);
                assert!(change_db.abs() < 6.0, "{settings:?}: {change_db} dB");
            }
        }
    }
}

#[test]
fn a_burst_stays_sharp_and_in_its_place() {
    let mut input = vec![0.0; SECOND / 2];
    for (index, sample) in input[4321..][..16].iter_mut().enumerate() {
        *sample = if index % 3 == 0 { 0.4 } else { -0.2 };
    }
    for settings in modes() {
        let output = run(settings, RATE_HZ, &input);
        let energy = |samples: &[f32]| samples.iter().map(|sample| sample * sample).sum::<f32>();
        assert!(energy(&output[4321 - 16..][..48]) > 0.9 * energy(&output));
    }
}

#[test]
fn a_voice_at_full_scale_does_not_clip() {
    for settings in modes() {
        for hz in [90.0, 300.0] {
            let loud: Vec<f32> = steady(1.0, hz).iter().map(|sample| sample / 0.3).collect();
            assert!(peak(&run(settings, RATE_HZ, &loud)) < 1.0);
        }
    }
}

#[test]
fn silence_stays_silent() {
    for settings in modes() {
        assert!(peak(&run(settings, RATE_HZ, &[0.0; SECOND])) < 1e-9);
    }
}

#[test]
fn no_rate_is_held_longer_than_stated() {
    for rate_hz in (8000..=192_000).step_by(997).chain([15_999, 192_000]) {
        let hold = stream(PitchSettings::default(), rate_hz).0.hold();
        assert!(hold as f32 / rate_hz as f32 <= MAX_HOLD.as_secs_f32(), "at {rate_hz} Hz");
    }
}

#[test]
fn wild_input_and_settings_give_bounded_output() {
    let mut random = fastrand::Rng::with_seed(7);
    let (lowest, highest) = PITCH_RANGE_HZ.into_inner();
    for settings in modes() {
        for rate_hz in [8000, 15_999, 44_100] {
            let (mut stream, controls) = stream(settings, rate_hz);
            let mut output = Vec::new();
            for _ in 0..60 {
                controls.update(|settings| {
                    settings.target_hz = random.choice([lowest, 170.0, highest]).unwrap();
                    settings.source_hz =
                        random.choice([None, Some(lowest), Some(highest)]).unwrap();
                });
                let period = rate_hz as usize / random.usize(50..600);
                let level = random.choice([0.0, 1e-7, 1e-3, 1.0, 1e9]).unwrap();
                let cycle: Vec<f32> = (0..period).map(|_| level * (random.f32() - 0.3)).collect();
                stream.push(&cycle.repeat(random.usize(1..25)), &mut output).unwrap();
            }
            assert!(peak(&output) < 1.0);
        }
    }
}
