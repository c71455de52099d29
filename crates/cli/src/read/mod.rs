//! From a path to samples that are known to be the whole recording.

mod decoder;
mod demux;
mod header;
mod input;
mod mp4;

pub use decoder::{Audio, Decoder};
pub use input::Input;
