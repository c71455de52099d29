//! A live pack's `manifest.json`.

use serde::Deserialize;
use speech_privacy_dsp::vocoder::{FRAME_LEN, RATE_HZ};
use speech_privacy_infer::State;

use super::Attribute;
use crate::manifest::{FileRecord, require};
use crate::shaping::Rendering;
use crate::{Voice, Voices};

pub const FRAMES_A_STEP: usize = 2;
pub const HOP: usize = FRAMES_A_STEP * FRAME_LEN;
const MOST_DELAY: usize = RATE_HZ as usize;
const MOST_STATE_VALUES: usize = 1 << 22;

#[derive(Deserialize)]
pub struct Manifest {
    rate_hz: u32,
    hop: usize,
    pub delay: usize,
    pub model: FileRecord,
    pub states: Vec<Memory>,
    pub donors: Vec<Donor>,
    /// In the order of the graph's `attribute` input. A VAE has neither.
    #[serde(default)]
    pub attributes: Vec<Attribute>,
    pub rendering: Rendering,
    #[serde(flatten)]
    pub voices: Voices,
}

#[derive(Deserialize)]
pub struct Memory {
    #[serde(flatten)]
    pub state: State,
    pub survives_breaks: bool,
}

impl Memory {
    fn len(&self) -> usize {
        self.state.shape.iter().fold(1, |len: usize, &size| len.saturating_mul(size))
    }
}

#[derive(Deserialize)]
pub struct Donor {
    pub code: Vec<f32>,
}

impl Manifest {
    pub fn code_len(&self) -> usize {
        self.donors.first().map_or(0, |donor| donor.code.len())
    }

    pub fn code_of(&self, voice: &Voice) -> Vec<f32> {
        let shares = || self.donors.iter().zip(&voice.blend);
        let value = |index| shares().map(|(donor, share)| donor.code[index] * share).sum();
        (0..self.code_len()).map(value).collect()
    }

    /// A pack with no variants stands for the default one.
    pub fn offers(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
            || (self.attributes.is_empty() && attribute == Attribute::default())
    }

    /// Says what is wrong, if anything.
    pub fn check(&self) -> Result<(), String> {
        require((self.rate_hz, self.hop) == (RATE_HZ, HOP), "rate_hz and hop are not 16000, 320")?;
        require(self.delay <= MOST_DELAY, "its delay is over a second")?;
        let values = self.states.iter().map(Memory::len).fold(0, usize::saturating_add);
        require(values <= MOST_STATE_VALUES, "its states are over the limit of 16 MiB")?;
        require(self.states.iter().all(|state| state.len() > 0), "a state is empty")?;
        let is_sound = |Donor { code }: &Donor| {
            code.len() == self.code_len() && code.iter().all(|value| value.is_finite())
        };
        let has_codes = self.code_len() > 0 && self.donors.iter().all(is_sound);
        require(has_codes, "the donors need finite codes of one length")?;
        let is_repeated = |(at, attribute)| self.attributes[..at].contains(attribute);
        require(!self.attributes.iter().enumerate().any(is_repeated), "an attribute is repeated")?;
        self.rendering.check()?;
        self.voices.check(self.donors.len())
    }
}
