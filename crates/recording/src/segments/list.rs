//! A list as it was read, and once its names are matched to recordings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::names::{self, ByName};
use super::{entry, rttm, table};
use crate::job::{Analyzer, Job};
use crate::span::{Action, Span};
use crate::text::{self, Encoding};

/// RTTM, a table, or Audacity's labels.
#[derive(Default)]
pub struct SegmentList(ByName);

impl SegmentList {
    /// `voices` are the names that a span may ask for.
    pub fn read(
        path: &Path,
        encoding: Option<&'static Encoding>,
        voices: &[String],
    ) -> Result<Self> {
        let read = || {
            let text = text::read_list(path, encoding)?;
            let entries = if rttm::is_rttm(&text) {
                rttm::entries(&text, voices)
            } else {
                table::entries(&text)
            };
            let mut list = ByName::new();
            for (name, span) in entry::spans(&entries?, voices)? {
                list.entry(names::comparable(name)).or_default().push(span);
            }
            ensure!(!list.is_empty(), "it lists no span");
            Ok(Self(list))
        };
        read().with_context(|| format!("cannot use the segments in {path:?}"))
    }

    /// Whether it has no span that chooses a voice, or keeps one.
    pub fn only_mutes(&self) -> bool {
        self.0.values().flatten().all(|span| span.action == Action::Mute)
    }

    /// For one recording. The list may also be about other files that exist.
    pub fn for_file(self, path: &Path) -> Result<ListedSpans> {
        let name = path.file_name().unwrap_or_default().into();
        Ok(ListedSpans {
            settings: self.settings(),
            spans: [(name, names::of_one(self.0, path)?)].into(),
        })
    }

    /// For an archive's recordings. A name that fits none of them, or several, is an error.
    pub fn for_archive<'a>(self, names: impl Iterator<Item = &'a Path>) -> Result<ListedSpans> {
        Ok(ListedSpans { settings: self.settings(), spans: names::of_each(self.0, names)? })
    }

    fn settings(&self) -> Vec<(&'static str, Value)> {
        let digest = |value: Value| json!(format!("{:x}", Sha256::digest(value.to_string())));
        let channels =
            self.0.values().flatten().map(|span| json!([span.channel, span.has_speaker]));
        vec![("segments", digest(json!(self.0))), ("segment_channels", digest(channels.collect()))]
    }
}

pub struct ListedSpans {
    /// By the name of the job.
    pub spans: HashMap<PathBuf, Vec<Span>>,
    settings: Vec<(&'static str, Value)>,
}

impl Analyzer for ListedSpans {
    fn spans(&self, job: &Job) -> Result<Vec<Span>> {
        Ok(self.spans.get(job.name).cloned().unwrap_or_default())
    }

    fn listens(&self) -> bool {
        false
    }

    fn settings(&self) -> Vec<(&'static str, Value)> {
        self.settings.clone()
    }
}
