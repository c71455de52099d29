//! `--segments`: what is done with which part of which recording.

mod parse;
mod time;
mod timeline;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

pub use self::timeline::Timeline;
use crate::tables::read_list;

/// Where spans overlap, the lowest of these wins, so that doubt never lets a voice through.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Action {
    Keep,
    Anonymize(Role),
    Mute,
}

/// Whose voice a span gets.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Role {
    Usual,
    /// A label, which is given a voice.
    Speaker(String),
    /// One of the pack's voices.
    Voice(String),
}

/// In seconds.
#[derive(Clone, Serialize)]
pub struct Span {
    #[serde(skip)]
    pub line: usize,
    pub start: f64,
    pub end: f64,
    pub action: Action,
}

/// Spans by the name of their recording, which is empty if the file gives none.
#[derive(Default, Serialize)]
pub struct Segments(BTreeMap<String, Vec<Span>>);

fn comparable(name: &str) -> String {
    name.trim_start_matches("./").trim_start_matches(".\\").replace('\\', "/").nfc().collect()
}

/// What a list may call a recording: its path or its name, with or without the extension.
fn names_of(recording: &Path) -> Vec<String> {
    let bare = recording.with_extension("");
    let forms = [Some(recording.as_os_str()), recording.file_name(), recording.file_stem()];
    let forms = forms.into_iter().flatten().chain([bare.as_os_str()]);
    let mut names: Vec<_> = forms.map(|name| comparable(&name.to_string_lossy())).collect();
    names.sort();
    names.dedup();
    names
}

impl Segments {
    /// `voices` are the names that a span may ask for.
    pub fn read(path: &Path, voices: &[String]) -> Result<Self> {
        let read = || {
            let mut segments = Self::default();
            for (name, span) in parse::spans(&read_list(path)?, voices)? {
                segments.0.entry(comparable(&name)).or_default().push(span);
            }
            ensure!(!segments.0.is_empty(), "it lists no span");
            Ok(segments)
        };
        read().with_context(|| format!("cannot use the segments in {path:?}"))
    }

    /// For a command on one recording. The list may also be about others.
    pub fn of_one(mut self, recording: &Path) -> Result<Vec<Span>> {
        let names = names_of(recording);
        let ours = names.iter().map(String::as_str).chain([""]);
        let spans: Vec<_> = ours.filter_map(|name| self.0.remove(name)).flatten().collect();
        match self.0.pop_first() {
            Some((name, others)) if spans.is_empty() => {
                // Diarizers make names up. But another recording's `keep` would let a voice out.
                let is_harmless = others.iter().all(|span| span.action != Action::Keep);
                ensure!(
                    self.0.is_empty() && is_harmless,
                    "the segments are for {name:?}, and not for {recording:?}"
                );
                Ok(others)
            }
            _ => Ok(spans),
        }
    }

    /// Each recording's spans. A span that fits none, or several, is an error.
    pub fn of_each<'a>(self, recordings: impl Iterator<Item = &'a Path>) -> Result<Vec<Vec<Span>>> {
        let (mut known, mut spans) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for recording in recordings {
            for name in names_of(recording).into_iter().filter(|name| self.0.contains_key(name)) {
                known.entry(name).or_default().push((spans.len(), recording));
            }
            spans.push(Vec::new());
        }
        for (name, listed) in self.0 {
            let line = listed[0].line;
            ensure!(!name.is_empty(), "line {line} of the segments needs a file column");
            let alike = known.remove(&name).unwrap_or_default();
            let exact = alike.iter().find(|(_, path)| comparable(&path.to_string_lossy()) == name);
            match (exact, &alike[..]) {
                (Some((index, _)), _) | (None, [(index, _)]) => spans[*index].extend(listed),
                (None, []) => {
                    bail!("line {line} of the segments names {name:?}, which is not there")
                }
                _ => {
                    bail!("line {line} of the segments names {name:?}, as several files are called")
                }
            }
        }
        Ok(spans)
    }
}
