//! A span to silence, why, and what takes its place.

use std::f64::consts::TAU;

use speech_privacy_anonymizer::setting::Choices;

/// Findings this close become one, since what lies between is too short to be of use.
const JOINED: f64 = 0.25;

/// Why a span is silenced. The doubts come last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Reason {
    Email,
    Date,
    Number,
    Spelling,
    Keypad,
    Term,
    Name,
    /// The recognizer doubted a word beside another finding.
    Unsure,
    /// There was speech, and too few words for it.
    Unrecognized,
    /// The speech was not English.
    Language,
}

impl Reason {
    /// As lists and messages show it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "e-mail",
            Self::Date => "date",
            Self::Number => "number",
            Self::Spelling => "spelling",
            Self::Keypad => "keypad",
            Self::Term => "term",
            Self::Name => "name",
            Self::Unsure => "unsure",
            Self::Unrecognized => "unrecognized",
            Self::Language => "language",
        }
    }

    /// Whether it stands for what could not be made out.
    pub fn is_doubt(self) -> bool {
        self >= Self::Unsure
    }
}

/// A span to silence, padded. It holds nothing of the words.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Finding {
    pub start: f64,
    pub end: f64,
    pub reason: Reason,
}

/// In order of time. Neighbours with one reason are joined, and so is a doubt with any neighbour.
pub fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| a.start.total_cmp(&b.start));
    findings.dedup_by(|next, last| {
        let agree = next.reason == last.reason || next.reason.max(last.reason).is_doubt();
        let joins = agree && next.start <= last.end + JOINED;
        if joins {
            (last.end, last.reason) = (last.end.max(next.end), last.reason.min(next.reason));
        }
        joins
    });
    findings
}

/// What takes the place of a span.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Fill {
    #[default]
    Silence,
    Tone,
}

/// Each one's name and meaning.
pub const FILLS: Choices<Fill> =
    &[(Fill::Silence, "silence", "Digital silence"), (Fill::Tone, "tone", "A soft tone of 1 kHz")];

impl Fill {
    /// Its sample at a stream's `frame`. Nothing of the sound that it replaces has a part in it.
    pub fn at(self, frame: u64, rate_hz: u32) -> f32 {
        let turns = (frame * 1000 % u64::from(rate_hz)) as f64 / f64::from(rate_hz);
        if self == Self::Tone { 0.05 * (TAU * turns).sin() as f32 } else { 0.0 }
    }
}
