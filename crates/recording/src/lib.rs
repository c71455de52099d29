//! Anonymizes recordings, one at a time or as an archive. The caller initializes GStreamer.
//!
//! ```text
//! media (read) -> analyzers -> spans -> editor (anonymize, mute or keep) -> media (write)
//! ```
//!
//! A [`Processor`] holds the options, the model and the [`Analyzer`]s: a [`SegmentList`], or a
//! [`Detector`] of names, numbers and talkers. [`anonymize_file`] and [`Archive`] run recordings
//! through it. What no span covers is anonymized. A [`Checker`] then looks for what remains.

mod archive;
mod channels;
mod check;
mod detection;
mod editor;
mod envelope;
mod file;
mod job;
mod levels;
mod options;
mod processor;
mod report;
mod segments;
mod span;
pub mod table;
pub mod text;
mod voice_assignment;

pub use archive::{Archive, ArchiveOptions, Listing, Pair, Recording, Shard, is_archive};
pub use check::{Checker, Fault, FaultKind, Verdict, page};
pub use detection::{Detector, Redaction, Speakers, Transcript, WordSource};
pub use file::anonymize_file;
pub use job::{Analyzer, Job, Observer};
pub use options::{MeanPitch, Options, VoicePer, is_user_setting};
pub use processor::Processor;
pub use report::Outcome;
pub use segments::{ListedSpans, SegmentList};
pub use span::{Action, Channel, Pseudonym, Span};
