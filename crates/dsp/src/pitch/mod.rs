//! Pitch standardization: every speaker's mean pitch moves to one target.
//!
//! Each hop, the tracker finds the pitch of a frame, `speaker` learns from it and decides how far
//! pitch and timbre move, a renderer in `shift` makes the frame's output, and the splicer joins it
//! to the frame before.

mod colour;
mod curve;
mod engine;
mod framing;
mod interval;
mod intonation;
mod low_cut;
mod meter;
mod profile;
mod retuner;
mod settings;
mod shift;
mod speaker;
mod splicer;
mod tracker;
mod vowels;

pub use self::engine::PitchEngine;
use self::framing::Framing;
pub use self::framing::MAX_HOLD;
pub use self::intonation::IntonationFollower;
pub use self::meter::MeanPitchMeter;
pub use self::retuner::Retuner;
pub use self::settings::{
    DEFAULT_TARGET_HZ, Formants, PITCH_RANGE_HZ, PitchControls, PitchSettings, Shifter,
};
pub use self::tracker::{PitchTracker, Voiced};
pub use self::vowels::{VOWEL_BANDS, Vowel, VowelFinder};

/// Pitches and intervals are in octaves throughout.
const SEMITONE: f32 = 1.0 / 12.0;
