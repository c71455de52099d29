//! Word times from Whisper's or WhisperX's JSON, or from CTM. No error quotes a word.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use speech_privacy_redact::{Finder, Finding, Passage, Rules, Word};

use crate::envelope::{BLOCKS_A_SECOND, Envelope, Speech};
use crate::text::{self, Encoding, numbered_lines};

/// Recognizers let their last words run a little past the end.
const OVERHANG: f64 = 2.0;
/// Whisper's own word times end about this much too early.
const EARLY: f64 = 0.2;
/// Breaths and echo lie more decibels than this under the speech.
const FAINTEST_SPEECH: f32 = 15.0;

pub struct Transcript {
    /// The words of each channel that it names, in order of time.
    channels: Vec<Vec<Word>>,
    is_foreign: bool,
}

/// A segment, or the whole file.
#[derive(Deserialize)]
struct Stretch {
    start: Option<f64>,
    end: Option<f64>,
    language: Option<String>,
    #[serde(default)]
    text: String,
    segments: Option<Vec<Stretch>>,
    words: Option<Vec<TimedWord>>,
}

#[derive(Deserialize)]
struct TimedWord {
    #[serde(alias = "text")]
    word: String,
    start: Option<f64>,
    end: Option<f64>,
    #[serde(alias = "score", alias = "confidence")]
    probability: Option<f32>,
}

impl Stretch {
    /// WhisperX gives numerals no times, so such a word gets all the time between its neighbours.
    fn words(&self) -> Option<Vec<Word>> {
        let word = |text: &str, start: Option<f64>, end: Option<f64>, confidence: Option<f32>| {
            let (text, confidence) = (text.trim().into(), confidence.unwrap_or(1.0));
            Some(Word { text, start: start.or(self.start)?, end: end.or(self.end)?, confidence })
        };
        let Some(all) = self.words.as_ref().filter(|all| !all.is_empty()) else {
            return self.text.split_whitespace().map(|text| word(text, None, None, None)).collect();
        };
        let timed = |(at, one): (usize, &TimedWord)| {
            let start = one.start.or_else(|| all[..at].iter().rev().find_map(|other| other.end));
            let end = one.end.or_else(|| all[at + 1..].iter().find_map(|other| other.start));
            word(&one.word, start, end, one.probability)
                .map(|word| Word { end: word.end.max(word.start), ..word })
        };
        all.iter().enumerate().map(timed).collect()
    }
}

fn from_json(text: &str) -> Result<Transcript> {
    let whole: Stretch = serde_json::from_str(text)
        .map_err(|fault| anyhow!("line {} is not as in Whisper's JSON", fault.line()))?;
    let parts = whole.segments.as_deref().filter(|_| whole.words.is_none());
    let parts = parts.unwrap_or(std::slice::from_ref(&whole));
    let words = parts.iter().map(Stretch::words).collect::<Option<Vec<_>>>();
    let words = words.filter(|_| parts.iter().any(|part| part.words.is_some()));
    let words = words.context("it has no word times; run Whisper with --word_timestamps True")?;
    let is_english = |name: &String| {
        matches!(name.to_lowercase().split(['-', '_']).next(), Some("en" | "english"))
    };
    Ok(Transcript {
        channels: vec![words.concat()],
        is_foreign: !whole.language.as_ref().is_none_or(is_english),
    })
}

/// `FILE CHANNEL START DURATION WORD [CONFIDENCE]`.
fn from_ctm(text: &str, recording: &Path) -> Result<Transcript> {
    let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (line, row) in numbered_lines(text).filter(|(_, row)| !row.starts_with(";;")) {
        text::ensure_legible(line, row)?;
        let number = |field: &str| field.parse::<f64>().ok();
        let read = || {
            let [file, channel, start, length, word, ref rest @ ..] =
                row.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let confidence = rest
                .first()
                .filter(|&&field| field != "NA")
                .map_or(Some(1.0), |field| number(field))?;
            let (start, length) = number(start).zip(number(length))?;
            Some((
                file,
                channel,
                Word {
                    text: word.into(),
                    start,
                    end: start + length,
                    confidence: confidence as f32,
                },
            ))
        };
        let (file, channel, word) = read()
            .with_context(|| format!("line {line} is not CTM: FILE CHANNEL START DURATION WORD"))?;
        files.entry(file).or_default().entry(channel).or_default().push(word);
    }
    let is_only = files.len() == 1;
    let is_own = |name: &str| {
        is_only
            || Path::new(name).file_stem() == recording.file_stem()
            || recording.file_stem() == Some(name.as_ref())
    };
    let own = files.into_iter().filter(|file| is_own(file.0)).flat_map(|file| file.1.into_values());
    Ok(Transcript { channels: own.collect(), is_foreign: false })
}

impl Transcript {
    /// Of a CTM file about several recordings, only the words of `recording`.
    pub fn read(
        path: &Path,
        encoding: Option<&'static Encoding>,
        recording: &Path,
    ) -> Result<Self> {
        let read = || {
            let text = text::read_list(path, encoding)?;
            let is_json = text.trim_start().starts_with(['{', '[']);
            let mut all = if is_json { from_json(&text) } else { from_ctm(&text, recording) }?;
            all.channels
                .iter_mut()
                .for_each(|words| words.sort_by(|a, b| a.start.total_cmp(&b.start)));
            let words = || all.channels.iter().flatten();
            ensure!(words().next().is_some(), "it has no words of {recording:?}");
            ensure!(
                words().all(|word| 0.0 <= word.start
                    && word.start <= word.end
                    && word.end.is_finite()),
                "a word's times are out of order"
            );
            ensure!(
                !words().any(|word| word.text.contains(char::REPLACEMENT_CHARACTER)),
                "it is not UTF-8; name its --encoding"
            );
            all.channels.iter_mut().flatten().for_each(|word| word.end += EARLY);
            Ok(all)
        };
        read().with_context(|| format!("cannot use the transcript {path:?}"))
    }

    /// Whether it says that it is in another language than English.
    pub fn is_foreign(&self) -> bool {
        self.is_foreign
    }

    /// They hold for all channels, since a transcript's names for those are not to be trusted.
    pub(super) fn findings(&self, rules: &Arc<Rules>, envelope: &Envelope) -> Result<Vec<Finding>> {
        let levels = envelope.loudest();
        let mut words = self.channels.concat();
        words.sort_by(|a, b| a.start.total_cmp(&b.start));
        let (last, until) =
            (words[words.len() - 1].start, levels.len() as f64 / BLOCKS_A_SECOND as f64);
        ensure!(
            last <= until + OVERHANG,
            "the transcript has a word at {last:.1} s, and the recording lasts {until:.1} s"
        );
        let least = Speech::among(&levels)
            .map_or(f32::MAX, |speech| speech.threshold.max(speech.level - FAINTEST_SPEECH));
        let frames = 0..levels.len() * Passage::FRAMES_A_SECOND / BLOCKS_A_SECOND;
        let speech =
            frames.map(|frame| levels[frame * BLOCKS_A_SECOND / Passage::FRAMES_A_SECOND] > least);
        let whole = Passage { until, words, speech: speech.collect(), ..Passage::default() };
        // The other side's words would break up a run.
        let sides = self.channels.iter().filter(|_| self.channels.len() > 1);
        let sides =
            sides.map(|words| Passage { until, words: words.clone(), ..Passage::default() });
        let found =
            sides.chain([whole]).map(|passage| Finder::new(Arc::clone(rules)).read(&passage));
        Ok(found.collect::<Result<Vec<_>, _>>()?.concat())
    }
}
