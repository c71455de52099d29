//! The neural anonymizers, free of GStreamer.
//!
//! A [`Pack`] is a model's files. A [`Model`] is a pack on a back end, shared by all streams. It
//! makes an engine for each stream, which speaks in the [`Voice`] that a [`VoiceChoice`] picks. With
//! the `text` feature, the same back ends also embed sentences.

#![warn(missing_docs)]

mod backend;
mod control;
mod files;
mod key;
mod live;
mod model;
mod pack;
pub mod published;
#[cfg(feature = "text")]
mod sentence;
mod studio;
mod talker;
#[cfg(feature = "text")]
mod tokenizer;
mod voice;

pub use backend::{Backend, BackendChoice, BackendError, OnnxRuntime};
pub use control::VoiceControl;
pub use files::{path_variable, read_text};
pub use key::{Key, KeyError};
pub use live::{Attribute, Delivery, Prosody, Stepper};
pub use model::{Model, ModelError};
pub use pack::{Pack, PackError};
#[cfg(feature = "text")]
pub use sentence::{Embedder, EmbedderError};
pub use voice::{Voice, VoiceChoice, VoiceError, Voices};
