//! From samples, through the anonymizing element, to a file that appears whole or not at all.

mod destination;
mod encoder;
mod format;
mod interrupt;

pub use destination::Destination;
pub use encoder::Encoder;
pub use format::Format;
