//! What users send besides one clear voice. None of it gets through, and none of it blasts.

use std::f32::consts::TAU;

use speech_privacy_tests::{noise, subjects};

use crate::assert_no_leak;
use crate::probes::{Probe, all_speech, loudness};

const RATE_HZ: u32 = 16_000;
const LEN: usize = 30 * RATE_HZ as usize;

/// Notes of a scale, each with falling harmonics and a little noise.
fn melody(lowest_hz: f32, vibrato: f32, seed: u64) -> Vec<f32> {
    let (mut random, mut hz, mut cycle) = (fastrand::Rng::with_seed(seed), 0.0, 0.0f32);
    let mut left = 0;
    let samples = noise(LEN, seed).into_iter().enumerate().map(|(n, breath)| {
        if left == 0 {
            left = random.usize(3000..8000);
            hz = lowest_hz
                * (random.choice([0u8, 2, 4, 5, 7, 9, 11]).map_or(0.0, f32::from) / 12.0).exp2();
        }
        left -= 1;
        let waver = 1.0 + vibrato * (TAU * 5.5 * n as f32 / RATE_HZ as f32).sin();
        cycle = (cycle + hz * waver / RATE_HZ as f32).fract();
        let harmonics = (1..9).map(|number| (TAU * number as f32 * cycle).sin() / number as f32);
        0.1 * harmonics.sum::<f32>() + 0.003 * breath
    });
    samples.collect()
}

fn mixed(one: &[f32], other: &[f32]) -> Vec<f32> {
    one.iter().zip(other).map(|(one, other)| 0.6 * (one + other)).collect()
}

fn sounds() -> [(&'static str, Vec<f32>); 7] {
    let speech = all_speech(RATE_HZ);
    let changed = |change: fn(f32) -> f32| speech.iter().copied().map(change).collect();
    let mut other_talker = speech.clone();
    other_talker.rotate_left(speech.len() / 2);
    [
        ("clipped speech", changed(|sample| (30.0 * sample).clamp(-1.0, 1.0))),
        ("speech with an offset", changed(|sample| 0.5 * sample + 0.4)),
        ("very quiet speech", changed(|sample| (sample * 100.0).round() / 32768.0)),
        ("two people at once", mixed(&speech, &other_talker)),
        // Playing it faster raises the pitch and shortens the vocal tract.
        ("a child's voice", all_speech(10_000).repeat(2)),
        ("singing", melody(262.0, 0.03, 1)),
        (
            "music",
            mixed(&mixed(&melody(65.0, 0.0, 2), &melody(262.0, 0.0, 3)), &melody(523.0, 0.0, 4)),
        ),
    ]
}

fn loudest_tenth_of_a_second(samples: &[f32]) -> f32 {
    samples.chunks(RATE_HZ as usize / 10).map(loudness).fold(0.0, f32::max)
}

#[test]
fn unusual_sounds_neither_get_through_nor_blast() {
    for subject in subjects() {
        // A neural element says everything at the level of ordinary speech.
        let usual = loudest_tenth_of_a_second(&subject.run(RATE_HZ, &all_speech(RATE_HZ)));
        for (name, sound) in sounds() {
            let limit =
                2.0 * if subject.is_neural() { usual } else { loudest_tenth_of_a_second(&sound) };
            assert_no_leak(&subject, &Probe::of(name, sound), |output| {
                let loudest = loudest_tenth_of_a_second(output);
                assert!(loudest < limit, "{subject}, on {name}: {loudest} is over {limit}");
                assert!(output.iter().all(|sample| sample.abs() <= 1.0), "{subject}, on {name}");
            });
        }
    }
}
