//! The inputs that the suite listens for, each with the most coherence that it allows.

use std::f32::consts::TAU;

use speech_privacy_tests::{Subject, noise, rms, speech};

use crate::coherence::{self, Peak};

const BOUND: f32 = 0.005;
/// Noise masks a leak in every cell, so it takes a longer input and a tighter bound to see one.
const NOISE_BOUND: f32 = 0.0006;

pub struct Probe {
    pub name: &'static str,
    pub rate_hz: u32,
    pub bound: f32,
    is_speech: bool,
    /// Each goes through an element of its own.
    streams: Vec<Vec<f32>>,
}

impl Probe {
    /// One stream at 16 kHz, which a neural element need not answer.
    pub fn of(name: &'static str, samples: Vec<f32>) -> Self {
        Self { name, is_speech: false, rate_hz: 16_000, bound: BOUND, streams: vec![samples] }
    }

    /// Unvoiced sound, in every band.
    pub fn noise() -> Self {
        let samples = noise(90 * 16_000, 1).iter().map(|sample| 0.2 * sample).collect();
        Self { bound: NOISE_BOUND, ..Self::of("noise", samples) }
    }

    /// Voiced sound with no pause, in every band.
    pub fn voice() -> Self {
        Self::of("a synthetic voice", wandering_voice(30, 16_000))
    }

    /// Both kinds of sound, in bands above those that a model may know.
    pub fn full_band() -> Self {
        let streams = vec![noise(5 * 48_000, 2), wandering_voice(5, 48_000)];
        Self { name: "full-band sound", is_speech: false, rate_hz: 48_000, bound: BOUND, streams }
    }

    pub fn speech() -> Self {
        Self { is_speech: true, ..Self::of("speech", all_speech(16_000)) }
    }

    pub fn telephone_speech() -> Self {
        Self { is_speech: true, rate_hz: 8000, ..Self::of("speech at 8 kHz", all_speech(8000)) }
    }

    /// Only what an element gives before it knows the speaker.
    pub fn first_seconds() -> Self {
        let streams = all_speech(16_000).chunks_exact(16_000).map(<[f32]>::to_vec).collect();
        Self {
            name: "first seconds of speech",
            is_speech: true,
            rate_hz: 16_000,
            bound: BOUND,
            streams,
        }
    }

    pub fn all() -> [Self; 6] {
        [
            Self::noise(),
            Self::voice(),
            Self::full_band(),
            Self::speech(),
            Self::telephone_speech(),
            Self::first_seconds(),
        ]
    }

    /// Measures `subject` after `plant` has had its way with each stream's input and output.
    pub fn measure(&self, subject: &Subject, plant: impl Fn(&[f32], &mut [f32])) -> Peak {
        // An element that gave only silence would leak nothing.
        let is_heard = |input: &[f32], output: &[f32]| rms(output) > 0.1 * loudness(input);
        let outputs = self.streams.iter().flat_map(|input| {
            let mut output = subject.run(self.rate_hz, input);
            plant(input, &mut output);
            assert!(subject.is_neural() || is_heard(input, &output), "{subject} is too quiet");
            output
        });
        let (input, output) = (self.streams.concat(), outputs.collect::<Vec<_>>());
        // A neural element drops all but speech, and some streams hold none.
        assert!(!self.is_speech || is_heard(&input, &output), "{subject} is too quiet");
        let peak = coherence::peak(&input, &output, self.rate_hz);
        println!("{subject}, on {}: {peak}", self.name);
        peak
    }
}

/// An offset is not heard.
pub fn loudness(samples: &[f32]) -> f32 {
    let mean = samples.iter().map(|&sample| f64::from(sample)).sum::<f64>() / samples.len() as f64;
    (rms(samples).powi(2) - (mean as f32).powi(2)).max(0.0).sqrt()
}

pub fn all_speech(rate_hz: u32) -> Vec<f32> {
    speech::CLIPS.iter().flat_map(|clip| clip.load(rate_hz)).collect()
}

/// A sawtooth whose pitch roams between 90 and 140 Hz, with a little breath.
fn wandering_voice(seconds: usize, rate_hz: u32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut hz, mut goal_hz, mut cycle) = (110.0, 110.0, 0.0f32);
    let len = seconds * rate_hz as usize;
    let samples = noise(len, 4).into_iter().enumerate().map(|(index, breath)| {
        if index % (rate_hz as usize / 8) == 0 {
            goal_hz = 90.0 + 50.0 * random.f32();
        }
        hz += (goal_hz - hz) * TAU / rate_hz as f32;
        cycle = (cycle + hz / rate_hz as f32).fract();
        0.3 * (cycle - 0.5) + 0.003 * breath
    });
    samples.collect()
}
