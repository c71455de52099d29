//! From samples, through the anonymizing element, to a file that appears whole or not at all.

mod draft;
mod encoder;
mod format;
mod interrupt;

pub use draft::Draft;
pub use encoder::Encoder;
pub use format::Format;
