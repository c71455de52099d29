//! The mean pitch of a whole recording.

use super::Framing;
use super::tracker::Tracker;
use crate::EngineError;

/// Measures a recording's mean pitch over its voiced frames, in constant memory.
pub struct MeanPitchMeter {
    tracker: Tracker,
    hop: Vec<f32>,
    filled: usize,
    mean: super::mean::WeightedMean,
}

impl MeanPitchMeter {
    /// A meter for mono samples at `rate_hz`.
    pub fn new(rate_hz: u32) -> Result<Self, EngineError> {
        let framing = Framing::new(rate_hz)?;
        Ok(Self {
            tracker: Tracker::new(framing),
            hop: vec![0.0; framing.hop],
            filled: 0,
            mean: Default::default(),
        })
    }

    /// Takes any number of samples, of any value.
    pub fn push(&mut self, mono: &[f32]) {
        for &sample in mono {
            self.hop[self.filled] = if sample.is_normal() {
                sample.clamp(-4.0, 4.0)
            } else {
                0.0
            };
            self.filled += 1;
            if self.filled == self.hop.len() {
                self.filled = 0;
                if let Some(voiced) = self.tracker.push(&self.hop) {
                    self.mean.add(voiced.octaves, 1.0, f32::INFINITY);
                }
            }
        }
    }

    /// The geometric mean so far, or `None` if nothing was voiced.
    pub fn mean_hz(&self) -> Option<f32> {
        let range = super::PITCH_RANGE_HZ;
        self.mean
            .get()
            .map(|octaves| octaves.exp2().clamp(*range.start(), *range.end()))
    }
}
