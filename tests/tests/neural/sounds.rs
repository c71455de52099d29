//! Levels, and sounds that are not ordinary speech.

use std::f32::consts::TAU;

use speech_privacy_tests::{noise, speech};

use crate::{RATE_HZ, SPEECH, for_each_element, level_db, scaled, vae, variants};

const LEN: usize = 4 * RATE_HZ as usize;

fn room_noise() -> Vec<f32> {
    let mut rumble = 0.0;
    let samples = noise(LEN, 1).into_iter().enumerate().map(|(n, white)| {
        rumble = 0.95 * rumble + white;
        0.01 * (rumble + 0.3 * white + (TAU * 100.0 * n as f32 / RATE_HZ as f32).sin())
    });
    samples.collect()
}

fn keyboard() -> Vec<f32> {
    let (mut random, mut loudness) = (fastrand::Rng::with_seed(2), 0.0);
    let samples = noise(LEN, 3).into_iter().map(|white| {
        loudness = if random.u32(..2200) == 0 { random.f32() } else { 0.985 * loudness };
        white * (loudness + 0.001)
    });
    samples.collect()
}

#[test]
fn silence_stays_silent() {
    for element in variants().into_iter().chain([vae()]) {
        assert!(element.run(RATE_HZ, &[0.0; LEN]).iter().all(|&sample| sample == 0.0), "{element}");
    }
}

#[test]
fn room_noise_and_typing_never_become_speech() {
    for element in variants().into_iter().chain([vae()]) {
        let speech_db = level_db(&element.run(RATE_HZ, &SPEECH));
        for (name, sound) in [("room noise", room_noise()), ("typing", keyboard())] {
            let alone = element.run(RATE_HZ, &sound);
            let after_speech = element.run(RATE_HZ, &[&SPEECH[..], &[0.0; 4000], &sound].concat());
            for output in [&alone[..], &after_speech[SPEECH.len() + 4000..]] {
                let loudest_db = output.chunks(1600).map(level_db).fold(f32::MIN, f32::max);
                assert!(loudest_db < speech_db - 20.0, "{element}: {name} gave {loudest_db} dB");
            }
        }
    }
}

#[test]
fn breath_whispers_and_laughter_stay_bounded_and_are_not_copied() {
    for_each_element(|element| {
        let swell = |n: usize, hz: f32| (TAU * hz * n as f32 / RATE_HZ as f32).sin().max(0.0);
        let breath = noise(LEN, 4).iter().enumerate().map(|(n, x)| x * swell(n, 0.4)).collect();
        // Random signs keep a voice's loudness and lose its pitch.
        let whisper =
            SPEECH.iter().zip(noise(LEN, 5)).map(|(x, white)| x * white.signum()).collect();
        let laughter = SPEECH.iter().enumerate().map(|(n, x)| 2.0 * x * swell(n, 5.0)).collect();
        let speech_db = level_db(&element.run(RATE_HZ, &SPEECH));
        let sounds: [Vec<f32>; 3] = [breath, whisper, laughter];
        for input in sounds {
            let output = element.run(RATE_HZ, &input);
            assert!(level_db(&output) < speech_db + 6.0);
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            assert!(dot(&input, &output).abs() < 0.1 * dot(&input, &input));
        }
    });
}

#[test]
fn loudness_does_not_depend_on_the_microphones_gain() {
    for_each_element(|element| {
        let levels =
            [-25.0, 0.0, 6.0].map(|db| level_db(&element.run(RATE_HZ, &scaled(&SPEECH, db))));
        assert!((-30.0..-18.0).contains(&levels[1]), "{levels:?}");
        assert!(levels.iter().all(|level| (level - levels[1]).abs() < 1.0), "{levels:?}");
    });
}

#[test]
fn a_bystander_stays_far_below_the_main_talker() {
    for_each_element(|element| {
        let other = speech::CARDS.load(RATE_HZ);
        let [second_talker_db, bystander_db] = [0.0, -20.0].map(|db| {
            let other = scaled(&other, level_db(&SPEECH) - level_db(&other) + db);
            let mut input = [&SPEECH[..], &[0.0; 8000], &other].concat();
            // The room's noise goes on under a bystander. Where it falls too, the gain has dropped.
            let room = noise(input.len(), 1);
            input.iter_mut().zip(room).for_each(|(sample, room)| *sample += 0.008 * room);
            let output = element.run(RATE_HZ, &input);
            level_db(&output[SPEECH.len() + 8000..]) - level_db(&output[..SPEECH.len()])
        });
        assert!(second_talker_db > -4.0, "{second_talker_db} dB");
        assert!(bystander_db < -16.0, "{bystander_db} dB");
    });
}
