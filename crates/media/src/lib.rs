//! Audio and video files to frames and back, on GStreamer, which the caller initializes.
//!
//! A [`Transcoder`] decodes each audio track of an [`Input`], hands its samples to the caller, and
//! encodes what comes back into a [`Draft`]. Only samples and the visible picture cross, so no tag
//! can. Both files' lengths are checked against their own indexes.

mod audio;
mod containers;
mod files;
mod format;
mod inventory;
pub mod pipeline;
mod transcoder;
mod video;

pub use audio::{Audio, Decoder};
pub use files::{Draft, Input, is_standard, name_of, open_or_stdin, remove_if_abandoned};
pub use format::Format;
pub use inventory::Inventory;
pub use transcoder::{Sink, Transcoder};
