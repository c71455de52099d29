//! From up to 30 s of sound to timed words.

mod alignment;
mod network;

use std::collections::HashMap;
use std::ops::Range;

use rten_text::models::char_to_byte;
use speech_privacy_dsp::log_mel::{BANDS, LogMel};
use speech_privacy_infer::Backend;

use self::network::{ALIGNMENT_HEADS, Decoding, Whisper};
use crate::models::{SEGMENTATION, WHISPER_TOKENS, WHISPER_WEIGHTS, WORDS};
use crate::segmenter::Segmenter;
use crate::transformer::{argmax, softmax};
use crate::{Error, RATE_HZ, Word};

const END: usize = 50_257;
const START: usize = 50_258;
const LANGUAGES: Range<usize> = 50_259..50_358;
const ENGLISH: usize = LANGUAGES.start;
const TRANSCRIBE: usize = 50_359;
const NO_TIMESTAMPS: usize = 50_363;
const MOST_TOKENS: usize = 224;
/// So many tokens that only repeat those before them are taken for a loop.
const LOOP: usize = 20;

const FRAMES_A_SECOND: usize = 50;
/// The encoder's cost grows faster than its input, but it errs on much less than it was trained on.
const FEWEST_FRAMES: usize = 15 * FRAMES_A_SECOND;
const MOST_FRAMES: usize = 30 * FRAMES_A_SECOND;
/// A token's onset is found about 0.06 s late. So much comes off a word's start and end, which
/// leaves a finding's padding 0.04 s before the one and 0.02 s after the other.
const TRIM: [f64; 2] = [0.02, 0.08];
/// In log10 of power. The loudest band is brought to that of ordinary speech.
const USUAL_PEAK: f32 = 1.0;
const RANGE: f32 = 8.0;

/// Whisper-base, and a detector of the speech that it may pass over. Threads may share it.
pub struct Recognizer {
    whisper: Whisper,
    /// Each token's bytes.
    pieces: Vec<Vec<u8>>,
    /// The tokens that describe sounds, as in `[music]`, and would stand in for the words there.
    asides: Vec<usize>,
    pub(crate) segmenter: Segmenter,
}

pub(crate) struct Heard {
    /// Each lasts until about where the next begins.
    pub words: Vec<Word>,
    /// The probability that the language is English.
    pub english: f32,
}

/// Whisper's input, band after band.
fn spectra(sound: &[f32], frames: usize) -> Vec<f32> {
    let (mut mel, mut levels) = (LogMel::default(), vec![f32::MIN; BANDS * 2 * frames]);
    for (frame, samples) in sound.as_chunks().0.iter().enumerate() {
        for (band, power) in mel.powers(samples).into_iter().enumerate() {
            levels[band * 2 * frames + frame] = (power + 1e-20).log10();
        }
    }
    let peak = levels.iter().copied().fold(-20.0, f32::max);
    levels.into_iter().map(|level| ((level - peak).max(-RANGE) + USUAL_PEAK + 4.0) / 4.0).collect()
}

/// How many tokens come before the repeats, if `tokens` end in a loop.
fn before_loop(tokens: &[(usize, f32)]) -> Option<usize> {
    let start = tokens.len().checked_sub(LOOP)?;
    let repeats =
        |period: &usize| (start..tokens.len()).all(|at| tokens[at].0 == tokens[at - period].0);
    (1..=start.min(LOOP / 2)).find(repeats).map(|_| start)
}

impl Recognizer {
    /// Loads the model `words`.
    pub fn load(backend: Backend) -> Result<Self, Error> {
        let tokens: HashMap<String, usize> =
            serde_json::from_slice(&WORDS.read(&WHISPER_TOKENS, None)?)
                .expect("its hash was checked");
        let (bytes, mut pieces) = (char_to_byte(), vec![Vec::new(); END]);
        for (text, token) in tokens.into_iter().filter(|token| token.1 < END) {
            pieces[token] = text.chars().map(|letter| bytes[&letter]).collect();
        }
        // The last byte begins the musical notes.
        let is_aside =
            |token: &usize| pieces[*token].iter().any(|byte| b"()[]{}<>*\"\xe2".contains(byte));
        Ok(Self {
            whisper: Whisper::load(&WORDS.read(&WHISPER_WEIGHTS, None)?, backend)?,
            asides: (0..END).filter(is_aside).collect(),
            pieces,
            segmenter: Segmenter::new(WORDS.read(&SEGMENTATION, None)?, backend)?,
        })
    }

    /// `sound` is at 16 kHz, and lasts from 20 ms to 30 s.
    pub(crate) fn hear(&self, sound: &[f32]) -> Result<Heard, Error> {
        let sounding = sound.len() * FRAMES_A_SECOND / RATE_HZ as usize;
        let frames = (sounding + 2 * FRAMES_A_SECOND).clamp(FEWEST_FRAMES, MOST_FRAMES);
        let mut decoding = self.whisper.hear(&spectra(sound, frames))?;
        let english = softmax(&decoding.after(START)?.scores[LANGUAGES])[0];
        let (mut tokens, mut attention) = (Vec::new(), Vec::new());
        self.decode(&mut decoding, &mut tokens, &mut attention)?;
        let onsets = alignment::onsets(&attention, ALIGNMENT_HEADS.len(), sounding);
        let time = |token: usize| f64::from(onsets[token]) / FRAMES_A_SECOND as f64;
        let (mut words, mut first) = (Vec::new(), 0);
        for word in tokens.chunk_by(|_, next| !self.pieces[next.0].starts_with(b" ")) {
            let pieces = word.iter().map(|&(token, chance)| (&self.pieces[token], chance));
            let bytes: Vec<_> = pieces.clone().flat_map(|piece| piece.0).copied().collect();
            // The choice between a comma and a full stop is no doubt of the word.
            let spoken = pieces.filter(|piece| piece.0.iter().any(u8::is_ascii_alphanumeric));
            let (start, next) = ((time(first) - TRIM[0]).max(0.0), first + word.len());
            words.push(Word {
                text: String::from_utf8_lossy(&bytes).trim().into(),
                start,
                end: if next < tokens.len() { time(next) - TRIM[1] } else { time(next) }.max(start),
                confidence: spoken.map(|piece| piece.1).fold(1.0, f32::min),
            });
            first = next;
        }
        Ok(Heard { words, english })
    }

    /// Greedily. `attention` gets one more row than `tokens`, for what comes after the last.
    fn decode(
        &self,
        decoding: &mut Decoding,
        tokens: &mut Vec<(usize, f32)>,
        attention: &mut Vec<Vec<f32>>,
    ) -> Result<(), Error> {
        decoding.after(ENGLISH)?;
        decoding.after(TRANSCRIBE)?;
        loop {
            let mut next = decoding.after(tokens.last().map_or(NO_TIMESTAMPS, |last| last.0))?;
            self.asides.iter().for_each(|&token| next.scores[token] = f32::MIN);
            attention.push(next.attention);
            let chances = softmax(&next.scores[..=END]);
            let token = argmax(&chances);
            if let Some(count) = before_loop(tokens) {
                tokens.truncate(count);
                attention.truncate(count + 1);
                return Ok(());
            }
            if token == END || tokens.len() == MOST_TOKENS {
                return Ok(());
            }
            tokens.push((token, chances[token]));
        }
    }
}
