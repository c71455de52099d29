//! Moves a whole recording's durations and pauses toward standard ones.
//!
//! A [`RhythmMeter`] hears it once, and gives a [`Stretcher`] for the second pass.

mod plan;
mod stretcher;

use self::plan::Loudness;
pub use self::stretcher::Stretcher;
use crate::highpass::HighPass;

const FRAMES_A_SECOND: u32 = 100;
const RUMBLE_HZ: f32 = 80.0;
/// Vowels have most of their power below this, and hisses above.
const HISS_HZ: f32 = 1500.0;

/// Keeps two numbers for each 10 ms.
pub struct RhythmMeter {
    frame_len: usize,
    above_rumble: HighPass,
    above_vowels: HighPass,
    waiting: Vec<f32>,
    frames: Vec<Loudness>,
}

impl RhythmMeter {
    /// For one channel, or the mean of several.
    pub fn new(rate_hz: u32) -> Self {
        Self {
            frame_len: (rate_hz / FRAMES_A_SECOND) as usize,
            above_rumble: HighPass::new(RUMBLE_HZ, rate_hz as f32),
            above_vowels: HighPass::new(HISS_HZ, rate_hz as f32),
            waiting: Vec::new(),
            frames: Vec::new(),
        }
    }

    /// Takes finite samples, in pieces of any size.
    pub fn push(&mut self, samples: &[f32]) {
        self.waiting.extend_from_slice(samples);
        let whole = self.waiting.len() / self.frame_len * self.frame_len;
        for frame in self.waiting[..whole].chunks_mut(self.frame_len) {
            let [all, hiss] = [&mut self.above_rumble, &mut self.above_vowels].map(|filter| {
                filter.process(frame);
                frame.iter().map(|sample| sample * sample).sum::<f32>() / frame.len() as f32
            });
            self.frames.push(Loudness {
                decibels: 10.0 * (all + 1e-12).log10(),
                is_hiss: hiss > 0.5 * all,
            });
        }
        self.waiting.drain(..whole);
    }

    /// For the same recording, with its `channels` interleaved.
    pub fn into_stretcher(self, channels: usize) -> Stretcher {
        Stretcher::new(plan::stretches(&self.frames), self.frame_len, channels)
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{PI, TAU};

    use super::*;

    /// Two phrases of twelve hummed syllables.
    fn hum(syllable_ms: usize, pause_ms: usize) -> Vec<f32> {
        let len = 16 * syllable_ms;
        let loudness = move |n: usize| 0.05 + 0.3 * (PI * n as f32 / len as f32).sin().powi(2);
        let phrase = (0..12 * len).map(move |n| loudness(n) * (TAU * (n % 80) as f32 / 80.0).sin());
        phrase.clone().chain(vec![0.0; 16 * pause_ms]).chain(phrase).collect()
    }

    fn standardized(samples: &[f32], piece: usize) -> Vec<f32> {
        let mut meter = RhythmMeter::new(16_000);
        samples.chunks(piece).for_each(|piece| meter.push(piece));
        let mut stretcher = meter.into_stretcher(1);
        let mut output: Vec<_> =
            samples.chunks(piece).flat_map(|piece| stretcher.push(piece)).collect();
        output.extend(stretcher.finish());
        output
    }

    #[test]
    fn a_fast_and_a_slow_talker_come_out_alike_at_their_own_pitch() {
        let [fast, slow] = [hum(170, 250), hum(260, 600)].map(|hum| standardized(&hum, 999));
        assert!((fast.len() as f32 / slow.len() as f32 - 1.0).abs() < 0.08);
        for output in [fast, slow] {
            let cycles = output[..16_000].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0);
            assert!((197..=203).contains(&cycles.count()));
        }
    }

    #[test]
    fn the_size_of_the_pieces_makes_no_difference() {
        let input = hum(200, 900);
        assert!(standardized(&input, 7) == standardized(&input, 1 << 20));
        assert!(standardized(&input[..5], 7).len() <= 160);
    }
}
