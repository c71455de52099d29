//! The periods at which one frame resembles itself.

use crate::pitch::{DEFAULT_TARGET_HZ, PITCH_RANGE_HZ};
use crate::simd::dot;

pub const MAX_CANDIDATES: usize = 6;
const WINDOW_S: f32 = 0.02;
/// The search goes this much past the stated range, so that a peak at its edge is still a peak.
const RANGE_MARGIN: f32 = 1.06;
const LEAST_CORRELATION: f32 = 0.2;
/// A periodic sound also repeats at every multiple of its period, so shorter ones are favoured.
const BONUS_PER_OCTAVE: f32 = 0.04;
/// The mean square of a sound 100 dB below full scale.
const SILENT_POWER: f32 = 1e-10;

#[derive(Debug, Clone, Copy, Default)]
pub struct Candidate {
    /// The base-2 logarithm of the pitch in Hz.
    pub octaves: f32,
    pub correlation: f32,
    pub score: f32,
}

/// What one frame offers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Candidates {
    pub best: [Candidate; MAX_CANDIDATES],
    pub count: usize,
    /// The root mean square of the frame's middle.
    pub level: f32,
}

/// Finds peaks of the normalized cross-correlation.
pub struct Correlator {
    rate_hz: f32,
    window: usize,
    shortest_lag: usize,
    /// By lag, up to the longest.
    correlations: Vec<f32>,
    energy_products: Vec<f32>,
    /// The energy of the frame before each sample; in double, since differences are taken.
    energy_before: Vec<f64>,
}

impl Correlator {
    pub fn new(rate_hz: f32) -> Self {
        let window = ((WINDOW_S * rate_hz) as usize + 8) / 16 * 16;
        let longest_lag = (rate_hz * RANGE_MARGIN / PITCH_RANGE_HZ.start()) as usize;
        Self {
            rate_hz,
            window,
            shortest_lag: (rate_hz / RANGE_MARGIN / PITCH_RANGE_HZ.end()) as usize - 1,
            correlations: vec![0.0; longest_lag + 1],
            energy_products: vec![0.0; longest_lag + 1],
            energy_before: vec![0.0; window + longest_lag + 1],
        }
    }

    pub fn frame_len(&self) -> usize {
        self.energy_before.len() - 1
    }

    #[inline(always)]
    pub fn search(&mut self, frame: &[f32]) -> Candidates {
        let mut energy = 0.0;
        for (slot, sample) in self.energy_before[1..].iter_mut().zip(frame) {
            energy += f64::from(sample * sample);
            *slot = energy;
        }
        let window = self.window;
        let energy_from =
            |start: usize| (self.energy_before[start + window] - self.energy_before[start]) as f32;
        let power = energy_from((frame.len() - window) / 2) / window as f32;
        let mut found = Candidates { level: power.sqrt(), ..Candidates::default() };
        if power < SILENT_POWER {
            return found;
        }
        let floor = SILENT_POWER * window as f32;
        for (lag, slot) in self.correlations.iter_mut().enumerate().skip(self.shortest_lag) {
            // Every lag compares two stretches that lie evenly about the frame's centre.
            let start = (frame.len() - window - lag) / 2;
            *slot = dot(&frame[start..start + window], &frame[start + lag..]);
            self.energy_products[lag] = energy_from(start) * energy_from(start + lag);
        }
        // By itself, this is vectorized.
        for (slot, energies) in self.correlations.iter_mut().zip(&self.energy_products) {
            *slot /= energies.sqrt() + floor;
        }
        for (index, around) in self.correlations[self.shortest_lag..].windows(3).enumerate() {
            let (before, at, after) = (around[0], around[1], around[2]);
            if at > LEAST_CORRELATION && at > before && at >= after {
                let offset = 0.5 * (after - before) / ((at - before) + (at - after));
                let lag = (self.shortest_lag + index + 1) as f32 + offset;
                found.offer(self.rate_hz / lag, at + 0.25 * (after - before) * offset);
            }
        }
        found
    }

    pub fn wipe(&mut self) {
        self.correlations.fill(0.0);
        self.energy_products.fill(0.0);
        self.energy_before.fill(0.0);
    }
}

impl Candidates {
    fn offer(&mut self, hz: f32, correlation: f32) {
        let octaves = hz.log2();
        let score = correlation + BONUS_PER_OCTAVE * (octaves - DEFAULT_TARGET_HZ.log2());
        let rank = self.best[..self.count].partition_point(|other| other.score >= score);
        if rank < MAX_CANDIDATES {
            self.best.copy_within(rank..MAX_CANDIDATES - 1, rank + 1);
            self.best[rank] = Candidate { octaves, correlation, score };
            self.count = (self.count + 1).min(MAX_CANDIDATES);
        }
    }
}
