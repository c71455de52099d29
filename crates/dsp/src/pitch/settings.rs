//! What the user chooses, and how a running engine learns of a change.

use std::ops::RangeInclusive;

/// The pitches that can be tracked, and asked for.
pub const PITCH_RANGE_HZ: RangeInclusive<f32> = 60.0..=500.0;

/// Between the usual pitches of men and women.
pub const DEFAULT_TARGET_HZ: f32 = 170.0;

/// What happens to the vocal tract's resonances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Formants {
    /// They stay where they are.
    Preserve,
    /// Vocal-tract length and the long-term spectrum move to a neutral reference.
    #[default]
    Standardize,
}

/// How voiced sounds get their new pitch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shifter {
    /// Harmonics are moved in the spectrum.
    #[default]
    PhaseVocoder,
    /// Glottal pulses are spaced anew: pitch-synchronous overlap-add.
    OverlapAdd,
}

/// The settings of a [`PitchEngine`](super::PitchEngine).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PitchSettings {
    /// The pitch that the speaker's mean moves to.
    pub target_hz: f32,
    /// The speaker's mean pitch, or `None` to track it.
    pub source_hz: Option<f32>,
    /// What happens to formants.
    pub formants: Formants,
    /// Read once, when the engine is made.
    pub shifter: Shifter,
}

impl Default for PitchSettings {
    fn default() -> Self {
        Self {
            target_hz: DEFAULT_TARGET_HZ,
            source_hz: None,
            formants: Formants::default(),
            shifter: Shifter::default(),
        }
    }
}

/// Settings that one thread changes while engines on another read them at each hop.
pub type PitchControls = crate::Watched<PitchSettings>;
