//! The model for recordings: wav2vec2 encodes whole phrases for a donor's neural vocoder.
//! That knows only English, so other languages have a model and a vocoder of their own.
//!
//! Time goes in blocks of 0.32 s, each a whole number of samples and of every kind of frame.

mod content_encoder;
mod engine;
mod external_weights;
mod language;
mod manifest;
mod model;
mod multilingual;
mod plain_voice;
mod rise;
mod vocoder;

pub(crate) use self::engine::{HOLD, StudioEngine};
pub use self::external_weights::STUDIO;
pub(crate) use self::manifest::Manifest;
pub(crate) use self::model::{Graphs, StudioModel};

const BLOCK_MS: usize = 320;
/// The content encoder gives a frame every 10 ms.
const FRAMES_A_BLOCK: usize = 32;
/// What a donor's vocoder takes for one of its frames.
const PRIOR_WIDTH: usize = 192;
