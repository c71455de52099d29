//! Finds what to silence in speech, and who speaks when: sound in, spans out.
//!
//! ```text
//! sound -> Listener -> Passage -> Finder -> Findings
//! sound -> Diarizer -> Turns
//! ```
//!
//! All sound is one channel at [`RATE_HZ`], and all times are in seconds from its start. No error
//! quotes what was said, and nothing here writes a file or a log.

#![warn(missing_docs)]

mod finder;
mod finding;
mod keypad;
mod listener;
mod live;
pub mod models;
mod omissions;
mod recognizer;
mod rules;
mod segmenter;
mod speakers;
mod transformer;

pub use finder::Finder;
pub use finding::{FILLS, Fill, Finding, Reason, merged};
pub use keypad::Keypad;
pub use listener::{Listener, Pace, Passage, Word};
pub use live::{LIVE_DELAY, LiveRedactor};
pub use recognizer::Recognizer;
pub use rules::{Kinds, Rules, Terms};
pub use segmenter::Segmenter;
pub use speakers::{Diarizer, Turn, overlaps};
use speech_privacy_dsp::EngineError;
use speech_privacy_infer::BackendError;
use speech_privacy_infer::published::Unusable;

/// The sample rate of all analysis.
pub const RATE_HZ: u32 = 16_000;

/// Why nothing could be found.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] Unusable),
    #[error(transparent)]
    Backend(#[from] BackendError),
    #[error(transparent)]
    Signal(#[from] EngineError),
    #[error("{0}")]
    Setting(String),
}

/// Under -80 dBFS, nobody can make out words in 16-bit sound.
fn is_silent(sound: &[f32]) -> bool {
    sound.iter().all(|sample| sample.abs() < 1e-4)
}

fn seconds(samples: usize) -> f64 {
    samples as f64 / f64::from(RATE_HZ)
}
