//! The neural anonymizers, free of GStreamer.
//!
//! A [`Pack`] is a model's files. A [`Model`] is a pack on a back end, shared by all streams. A
//! [`VaeEngine`] runs one stream through it, and speaks in the [`Voice`] that a [`VoiceChoice`]
//! picks. With the `text` feature, the same back ends also embed sentences.

#![warn(missing_docs)]

mod backend;
mod engine;
mod files;
mod key;
mod model;
mod pack;
mod prosody;
#[cfg(feature = "text")]
pub mod published;
#[cfg(feature = "text")]
mod sentence;
mod shaping;
mod talker;
#[cfg(feature = "text")]
mod tokenizer;
mod voice;

pub use backend::{Backend, BackendChoice, BackendError, OnnxRuntime};
pub use engine::{VaeEngine, VoiceControl};
pub use files::read_text;
pub use key::{Key, KeyError};
pub use model::{Model, Stepper};
pub use pack::{Pack, PackError};
pub use prosody::Prosody;
#[cfg(feature = "text")]
pub use sentence::{Embedder, EmbedderError};
pub use voice::{Voice, VoiceChoice, VoiceError};
