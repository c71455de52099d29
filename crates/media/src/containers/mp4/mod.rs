//! MP4 and QuickTime, whole or in fragments. ISO/IEC 14496-12 gives the fields.

mod boxes;
mod extras;
mod index;
mod rewrite;

pub use extras::extra_boxes;
pub use index::{FIRST_BOXES, part};
pub use rewrite::{Edit, tidy};
