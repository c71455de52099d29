//! Compares a result with its original, for what should not be published. It quotes no word.

mod page;
mod waveform;
mod words;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use speech_privacy_media::{Decoder, Format, Input, Inventory, Transcoder};

pub use self::page::page;
use crate::archive::Pair;
use crate::detection::Redaction;
use crate::job::Observer;

/// Codecs pad a file by less than this.
const LENGTH_SLACK: f64 = 0.125;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Original,
    /// The same, where the user allows it.
    Kept,
    Audible,
    Tag,
    Stream,
    Missing,
    Longer,
    Unchecked,
    Picture,
    Changed,
    Absent,
}

pub struct Fault {
    pub kind: FaultKind,
    /// In seconds.
    pub times: Option<Range<f64>>,
    /// Counted from 0, if the channels differ.
    pub channel: Option<usize>,
    pub detail: String,
}

/// As `m:ss.s`.
fn clock(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round() as u64;
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

impl Fault {
    fn at(kind: FaultKind, times: Range<f64>, channel: Option<usize>, detail: &str) -> Self {
        Self { kind, times: Some(times), channel, detail: detail.into() }
    }

    fn of_file(kind: FaultKind, detail: String) -> Self {
        Self { kind, times: None, channel: None, detail }
    }

    /// The others are only worth a look.
    pub fn fails(&self) -> bool {
        !matches!(
            self.kind,
            FaultKind::Kept | FaultKind::Picture | FaultKind::Changed | FaultKind::Absent
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let times = self
            .times
            .as_ref()
            .map(|times| format!("{} to {}: ", clock(times.start), clock(times.end)));
        let what = match self.kind {
            FaultKind::Original | FaultKind::Kept => "the original sound is there",
            FaultKind::Audible => "this can still be heard",
            FaultKind::Tag => "tags remain",
            FaultKind::Stream => "another stream remains",
            FaultKind::Missing => "this part of the original is missing",
            FaultKind::Longer => "it goes on after the original's end",
            FaultKind::Unchecked => "it cannot be checked",
            FaultKind::Picture => "it has a picture, which is not checked",
            FaultKind::Changed => "the words have changed",
            FaultKind::Absent => "it has no result",
        };
        write!(formatter, "{}{what}", times.unwrap_or_default())?;
        self.channel.iter().try_for_each(|index| write!(formatter, " in channel {}", index + 1))?;
        if self.detail.is_empty() { Ok(()) } else { write!(formatter, ": {}", self.detail) }
    }
}

pub struct Verdict {
    /// The result, or the recording that has none.
    pub path: PathBuf,
    pub seconds: f64,
    /// In order of time.
    pub faults: Vec<Fault>,
}

impl Verdict {
    pub fn passes(&self) -> bool {
        !self.faults.iter().any(Fault::fails)
    }
}

pub struct Checker {
    /// Without it, no words are heard.
    pub redaction: Option<Redaction>,
    pub allows_original: bool,
}

/// All audio tracks of a video, or the only one of any other file.
fn tracks_of<'a>(
    input: &'a Input,
    path: &Path,
    channel: Option<usize>,
) -> Result<Vec<Decoder<'a>>> {
    Transcoder { input, channel, format: Format::of(path).unwrap_or(Format::Wav) }
        .tracks()?
        .collect()
}

impl Checker {
    /// `channel` is the only one of the original that was read.
    pub fn check(
        &self,
        original: &Path,
        channel: Option<usize>,
        result: &Path,
        observer: &dyn Observer,
    ) -> Result<Verdict> {
        let (before, after) = (Input::open(original)?, Input::open(result)?);
        let (sources, tracks) =
            (tracks_of(&before, original, channel)?, tracks_of(&after, result, None)?);
        ensure!(
            sources.len() == tracks.len(),
            "{} has {} audio tracks, and {} has {}",
            before.name(),
            sources.len(),
            after.name(),
            tracks.len()
        );
        let Inventory { tags, has_picture, other_streams } = Inventory::of(&after)?;
        let tags = Some(Vec::from_iter(tags).join(", ")).filter(|names| !names.is_empty());
        let mut faults: Vec<_> =
            tags.map(|names| Fault::of_file(FaultKind::Tag, names)).into_iter().collect();
        faults
            .extend(other_streams.into_iter().map(|kind| Fault::of_file(FaultKind::Stream, kind)));
        faults.extend(has_picture.then(|| Fault::of_file(FaultKind::Picture, String::new())));
        let mut seconds = 0.0f64;
        for (source, track) in sources.into_iter().zip(tracks) {
            if let Some(redaction) = &self.redaction {
                faults.extend(words::faults(redaction, [&source, &track], &|share| {
                    observer.progress("Listening", share)
                })?);
            }
            let found =
                waveform::compare(source, track, &|share| observer.progress("Comparing", share))?;
            let kind = if self.allows_original { FaultKind::Kept } else { FaultKind::Original };
            let ([due, given], is_alike) =
                (found.seconds, found.shared.iter().all(|own| *own == found.shared[0]));
            for (channel, own) in
                found.shared.iter().enumerate().take(if is_alike { 1 } else { usize::MAX })
            {
                let channel = Some(channel).filter(|_| !is_alike);
                faults.extend(own.iter().map(|times| {
                    Fault::at(kind, times.start.min(given)..times.end.min(given), channel, "")
                }));
            }
            faults.extend(
                (given < due - LENGTH_SLACK)
                    .then(|| Fault::at(FaultKind::Missing, given..due, None, "")),
            );
            faults.extend(
                (given > due + LENGTH_SLACK)
                    .then(|| Fault::at(FaultKind::Longer, due..given, None, "")),
            );
            seconds = seconds.max(due).max(given);
        }
        let start = |fault: &Fault| fault.times.as_ref().map_or(-1.0, |times| times.start);
        faults.sort_by(|a, b| start(a).total_cmp(&start(b)));
        Ok(Verdict { path: result.into(), seconds, faults })
    }

    /// For a file of an archive. What cannot be checked does not pass.
    pub fn check_pair(&self, pair: &Pair) -> Verdict {
        let (kind, detail) = match (&pair.input, &pair.output) {
            (Some((original, channel)), Some(result)) => {
                match self.check(original, *channel, result, &()) {
                    Ok(verdict) => return verdict,
                    Err(cause) => (FaultKind::Unchecked, format!("{cause:#}")),
                }
            }
            (None, _) => (FaultKind::Unchecked, "it is the result of no recording".into()),
            (_, None) => (FaultKind::Absent, String::new()),
        };
        let path = pair.output.as_ref().or(pair.input.as_ref().map(|input| &input.0));
        Verdict {
            path: path.cloned().unwrap_or_default(),
            seconds: 0.0,
            faults: vec![Fault::of_file(kind, detail)],
        }
    }
}
