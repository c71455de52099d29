//! From a path to samples that are known to be the whole recording.

mod decoder;
mod demux;
mod header;
mod input;
mod mp4;

pub use decoder::{Audio, Decoder};
pub use demux::Track;
pub use header::ensure_whole;
#[cfg(feature = "text")]
pub use input::name_of;
pub use input::{Input, is_standard, open_or_stdin};
