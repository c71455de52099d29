//! Matroska and WebM. RFC 9559 gives the elements.

mod ebml;
mod index;
mod rewrite;

pub use index::part;
pub use rewrite::{has_short_uid, tidy};
