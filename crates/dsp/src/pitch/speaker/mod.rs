//! What is known of the speaker. It holds no audio, and outlives breaks, seeks and rate changes.

mod attention;
mod centre;
mod mean;
mod neutral;
mod timbre;
mod tract;

use self::attention::Attention;
pub use self::attention::Evidence;
use self::centre::Centre;
use self::timbre::Timbre;
pub use self::tract::prepare_tables;
use super::colour::Colour;
use super::profile::{FRAMES_PER_PROFILE, Profile};
use super::tracker::Voiced;

#[derive(Default)]
pub struct Speaker {
    attention: Attention,
    centre: Centre,
    timbre: Timbre,
}

impl Speaker {
    /// Learns from a voiced frame, and returns how much it counts.
    pub fn observe_pitch(&mut self, voiced: Voiced, hop_s: f32) -> Evidence {
        let evidence = self.attention.weigh(voiced, hop_s);
        let kept = self.centre.observe(voiced.octaves, evidence);
        self.timbre.discount(kept);
        evidence
    }

    pub fn observe_timbre(&mut self, profile: &Profile, evidence: Evidence) {
        let weight_s = evidence.weight_s * FRAMES_PER_PROFILE as f32;
        self.timbre.observe(profile, self.centre(), weight_s);
    }

    /// Takes the interval by which a frame's output missed the target.
    pub fn steer(&mut self, miss: f32, evidence: Evidence) {
        self.centre.steer(miss, evidence.weight_s);
    }

    /// The pitch that the speaker's intonation moves about, in octaves.
    pub fn centre(&self) -> f32 {
        self.centre.octaves()
    }

    /// The change that makes the speaker's timbre neutral.
    pub fn colour(&self) -> &Colour {
        self.timbre.colour()
    }
}
