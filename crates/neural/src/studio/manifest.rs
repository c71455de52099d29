//! A studio pack's `manifest.json`.

use serde::Deserialize;

use super::PRIOR_WIDTH;
use super::external_weights::ExternalWeights;
use crate::manifest::{FileRecord, require};
use crate::{Voices, shaping};

const MOST_DONORS: usize = 8;

#[derive(Deserialize)]
pub struct Manifest {
    #[serde(rename = "ear")]
    pub content_encoder: FileRecord,
    #[serde(rename = "mouth")]
    pub vocoder: FileRecord,
    pub content_weights: ExternalWeights,
    pub donors: Vec<Donor>,
    pub rendering: Rendering,
    #[serde(flatten)]
    pub voices: Voices,
    /// Without it, every language is taken for English.
    pub multilingual: Option<Multilingual>,
}

#[derive(Deserialize)]
pub struct Multilingual {
    pub model: FileRecord,
    pub weights: ExternalWeights,
    pub rendering: shaping::Rendering,
    /// The mean log odds from which a chunk goes to the English model.
    #[serde(default)]
    pub english_from: f32,
    /// The timbres of the pack's voices. Their pitches stay those that they have in English.
    #[serde(flatten)]
    pub voices: Voices,
}

#[derive(Deserialize)]
pub struct Donor {
    pub weights: ExternalWeights,
    pub pitch_hz: f32,
    /// Added to a prior, it raises the pitch by an octave.
    pub octave: Vec<f32>,
}

#[derive(Deserialize, Clone, Copy)]
pub struct Rendering {
    pub noise: f32,
    pub gain: f32,
    /// Whether the pitch rises where the speaker's is high, in any language.
    #[serde(default)]
    pub pitch_code: bool,
}

impl Manifest {
    /// Says what is wrong, if anything.
    pub fn check(&self) -> Result<(), String> {
        self.content_weights.check()?;
        require(self.donors.len() <= MOST_DONORS, "it has more than 8 donors")?;
        for Donor { weights, pitch_hz, octave } in &self.donors {
            weights.check()?;
            require((60.0..=400.0).contains(pitch_hz), "a donor's pitch_hz is not from 60 to 400")?;
            require(octave.len() == PRIOR_WIDTH, "a donor's octave needs 192 values")?;
        }
        require((0.0..=1.0).contains(&self.rendering.noise), "noise is not from 0 to 1")?;
        require((0.0..=4.0).contains(&self.rendering.gain), "gain is not from 0 to 4")?;
        if let Some(Multilingual { weights, rendering, voices, .. }) = &self.multilingual {
            weights.check().and(rendering.check()).and(voices.check(self.donors.len()))?;
            require(voices.names().eq(self.voices.names()), "its two lists of voices differ")?;
        }
        self.voices.check(self.donors.len())
    }
}
