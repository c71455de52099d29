//! The mean pitch of a whole recording.

use super::tracker::Tracker;
use super::{Framing, PITCH_RANGE_HZ};
use crate::{EngineError, clean_sample};

/// Measures a recording's mean pitch over its voiced frames, in constant memory.
///
/// Frames count by their level, so that hum in the pauses does not.
pub struct MeanPitchMeter {
    tracker: Tracker,
    hop: Vec<f32>,
    filled: usize,
    weighted_octaves: f64,
    weight: f64,
}

impl MeanPitchMeter {
    /// A meter for mono samples at `rate_hz`.
    pub fn new(rate_hz: u32) -> Result<Self, EngineError> {
        let framing = Framing::new(rate_hz)?;
        Ok(Self {
            tracker: Tracker::new(framing),
            hop: vec![0.0; framing.hop],
            filled: 0,
            weighted_octaves: 0.0,
            weight: 0.0,
        })
    }

    /// Takes any number of samples, of any value.
    pub fn push(&mut self, mono: &[f32]) {
        for &sample in mono {
            self.hop[self.filled] = clean_sample(sample);
            self.filled += 1;
            if self.filled == self.hop.len() {
                self.filled = 0;
                if let Some(voiced) = self.tracker.push(&self.hop) {
                    let weight = f64::from(voiced.level.sqrt() * voiced.sureness());
                    self.weighted_octaves += weight * f64::from(voiced.octaves);
                    self.weight += weight;
                }
            }
        }
    }

    /// The geometric mean so far, or `None` if nothing was voiced.
    pub fn mean_hz(&self) -> Option<f32> {
        (self.weight > 0.0).then(|| {
            let hz = (self.weighted_octaves / self.weight).exp2() as f32;
            hz.clamp(*PITCH_RANGE_HZ.start(), *PITCH_RANGE_HZ.end())
        })
    }
}
