//! One recording's work, and those who take part in it.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use speech_privacy_media::Transcoder;

use crate::span::Span;

pub struct Job<'a> {
    /// Its input, and the format that it is written in.
    pub media: Transcoder<'a>,
    /// Its path in the archive, its utterance id, or the name of a file that stands alone.
    pub name: &'a Path,
    /// What [`VoicePer::Folder`](crate::VoicePer) goes by.
    pub folder: &'a Path,
    pub observer: &'a dyn Observer,
}

impl Job<'_> {
    /// For a decoder to report to.
    pub fn progress(&self, activity: &'static str) -> impl Fn(f64) {
        move |share| self.observer.progress(activity, share)
    }
}

/// Says what is to be done with which stretch of a recording. It changes no sample itself.
///
/// All analyzers' spans apply together, to every audio track. Where they overlap, muting wins over
/// a voice, and a voice over keeping.
pub trait Analyzer: Sync {
    /// To listen, it decodes [`Transcoder::tracks`] of `job`. After an error, nothing is written.
    fn spans(&self, job: &Job) -> Result<Vec<Span>>;

    /// Whether it decodes the recording, which takes long.
    fn listens(&self) -> bool {
        true
    }

    /// Fields for an archive's ledger, which must be the same for the archive to resume.
    fn settings(&self) -> Vec<(&'static str, Value)>;
}

/// Follows the work. `()` ignores it.
pub trait Observer: Sync {
    /// `share` of `activity` is done, from 0 to 1.
    fn progress(&self, _activity: &'static str, _share: f64) {}

    /// Something that the user should know, and that does not stop the work.
    fn notice(&self, _message: &str) {}
}

impl Observer for () {}
