//! The analyzer that reads its spans from the user's list.

mod entry;
pub mod label;
mod list;
mod names;
mod rttm;
mod table;
mod time;

pub use list::{ListedSpans, SegmentList};
