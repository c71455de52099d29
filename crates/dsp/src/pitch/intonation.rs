//! The speaker's intonation, without the speaker's mean and range.

use super::{SEMITONE, Voiced};

const FRAME_S: f32 = 0.01;
const USUAL_SPREAD: f32 = 2.5 * SEMITONE;
/// The statistics cover at most this much voiced speech.
const MEMORY_S: f32 = 10.0;
/// The usual spread counts as this much evidence.
const SPREAD_PRIOR_S: f32 = 1.0;
/// Farther out lie the tracker's octave errors.
const MOST_SPREADS: f32 = 2.5;

/// Gives the pitch as standard deviations from the speaker's running mean.
pub struct IntonationFollower {
    mean: f32,
    variance: f32,
    evidence_s: f32,
}

impl Default for IntonationFollower {
    fn default() -> Self {
        Self { mean: 0.0, variance: USUAL_SPREAD.powi(2), evidence_s: 0.0 }
    }
}

impl IntonationFollower {
    /// Takes the pitch of 10 ms, and answers unless it is doubtful.
    pub fn push(&mut self, voiced: Voiced) -> Option<f32> {
        let weight_s = voiced.sureness() * FRAME_S;
        self.evidence_s = (self.evidence_s + weight_s).min(MEMORY_S);
        self.mean += (voiced.octaves - self.mean) * weight_s / self.evidence_s;
        let spread = self.variance.sqrt().max(0.4 * USUAL_SPREAD);
        let spreads = ((voiced.octaves - self.mean) / spread).clamp(-MOST_SPREADS, MOST_SPREADS);
        let share = weight_s / (self.evidence_s + SPREAD_PRIOR_S);
        self.variance += ((spreads * spread).powi(2) - self.variance) * share;
        (voiced.sureness() > 0.3).then_some(spreads)
    }
}
