//! From samples to a file that appears whole or not at all.

mod draft;
mod encoder;
mod format;
mod interrupt;
mod staging;

pub use draft::Draft;
pub use encoder::Encoder;
pub use format::Format;
pub use staging::remove_if_abandoned;
