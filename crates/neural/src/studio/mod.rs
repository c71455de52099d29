//! The model for recordings: wav2vec2 hears whole phrases, and a donor's neural vocoder speaks.
//!
//! Time goes in beats of 0.32 s, each a whole number of samples and of every kind of frame.

mod ear;
mod engine;
mod loans;
mod manifest;
mod mouth;

use std::borrow::Cow;

use self::ear::Ear;
pub(crate) use self::engine::{HOLD, StudioEngine};
pub(crate) use self::manifest::Manifest;
use self::mouth::Mouth;
use crate::{Backend, ModelError};

const BEAT_MS: usize = 320;
/// The ear gives a frame every 10 ms.
const FRAMES_A_BEAT: usize = 32;
/// What a donor's vocoder takes for one of its frames.
const PRIOR_WIDTH: usize = 192;

pub(crate) struct StudioModel {
    pub manifest: Manifest,
    ear: Ear,
    mouth: Mouth,
}

impl StudioModel {
    pub fn load(
        manifest: Manifest,
        [ear, mouth]: [Cow<'static, [u8]>; 2],
        backend: Backend,
    ) -> Result<Self, ModelError> {
        let ear = Ear::load(&manifest, ear.into_owned(), backend)?;
        let mouth = Mouth::load(&manifest, mouth.into_owned(), backend)?;
        Ok(Self { manifest, ear, mouth })
    }
}
