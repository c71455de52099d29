//! Keeps peaks under full scale, without the corners that clipping leaves.

use crate::simd::peak;

const CEILING: f32 = 0.98;
const LOOKAHEAD_S: f32 = 0.0015;
const RELEASE_S: f32 = 0.1;

/// A look-ahead limiter. Below its ceiling it is a pure delay.
pub(crate) struct Limiter {
    /// The delayed samples, then room for a hop.
    line: Vec<f32>,
    gains: Vec<f32>,
    delay: usize,
    release_step: f32,
    gain: f32,
}

impl Limiter {
    pub fn new(rate_hz: u32, hop: usize) -> Self {
        let delay = (LOOKAHEAD_S * rate_hz as f32) as usize;
        Self {
            line: vec![0.0; delay + hop],
            gains: vec![1.0; delay + hop],
            delay,
            release_step: 1.0 / (RELEASE_S * rate_hz as f32),
            gain: 1.0,
        }
    }

    pub fn delay(&self) -> usize {
        self.delay
    }

    /// Limits one hop in place.
    #[inline(always)]
    pub fn process(&mut self, hop: &mut [f32]) {
        self.line[self.delay..].copy_from_slice(hop);
        hop.copy_from_slice(&self.line[..hop.len()]);
        if self.gain < 1.0 || peak(&self.line) > CEILING {
            self.attenuate(hop);
        }
        self.line.copy_within(hop.len().., 0);
    }

    fn attenuate(&mut self, hop: &mut [f32]) {
        let attack_step = 1.0 / self.delay as f32;
        let mut allowed = 1.0f32;
        for (gain, sample) in self.gains.iter_mut().zip(&self.line).rev() {
            allowed = (allowed + attack_step).min(CEILING / sample.abs().max(CEILING));
            *gain = allowed;
        }
        for (sample, allowed) in hop.iter_mut().zip(&self.gains) {
            self.gain = allowed.min(self.gain + self.release_step);
            *sample *= self.gain;
        }
    }

    pub fn wipe(&mut self) {
        self.line.fill(0.0);
        self.gains.fill(1.0);
        self.gain = 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limited_tone(amplitude: f32) -> (Vec<f32>, Vec<f32>) {
        let tone: Vec<f32> = (0..1600).map(|n| amplitude * (n as f32 * 0.1).sin()).collect();
        let mut limiter = Limiter::new(16_000, 80);
        let mut output = tone.clone();
        output.chunks_mut(80).for_each(|hop| limiter.process(hop));
        (tone, output.split_off(limiter.delay()))
    }

    #[test]
    fn a_quiet_signal_is_only_delayed() {
        let (tone, output) = limited_tone(0.9);
        assert_eq!(output, tone[..output.len()]);
    }

    #[test]
    fn a_loud_tone_is_turned_down_and_keeps_its_shape() {
        let (tone, output) = limited_tone(2.0);
        assert!(peak(&output) <= CEILING + 1e-6);
        for (limited, original) in output.iter().zip(&tone).skip(100) {
            assert!((limited - original * CEILING / 2.0).abs() < 0.04);
        }
    }
}
