//! The neural engines.
//!
//! A [`Pack`] is a model's files. A [`Model`] is a pack on a back end, shared by all streams. It
//! makes an engine for each stream, which speaks in the [`Voice`] that a [`VoiceChoice`] picks.

#![warn(missing_docs)]

mod control;
mod error;
mod key;
mod live;
mod manifest;
mod model;
mod pack;
mod prosody;
mod shaping;
mod studio;
mod talker;
mod voice;

pub use control::VoiceControl;
pub use error::ModelError;
pub use key::{Key, KeyError};
pub use live::{Attribute, LiveOptions, Stepper};
pub use model::Model;
pub use pack::{Pack, PackError};
pub use prosody::Prosody;
pub use studio::STUDIO;
pub use voice::{Voice, VoiceChoice, VoiceError, Voices};
