//! Pitch standardization: every speaker's mean pitch moves to one target.
//!
//! Each hop, the tracker finds the pitch of a frame, `interval` decides how far it moves, and a
//! renderer in `shift` makes the frame's output.

mod colour;
mod engine;
mod framing;
mod interval;
mod mean;
mod meter;
mod settings;
mod shift;
mod tracker;

pub use self::engine::PitchEngine;
use self::framing::Framing;
pub use self::framing::MAX_HOLD;
pub use self::meter::MeanPitchMeter;
pub use self::settings::{
    DEFAULT_TARGET_HZ, Formants, PITCH_RANGE_HZ, PitchControls, PitchSettings, Shifter,
};
