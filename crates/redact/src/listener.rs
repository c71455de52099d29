//! Recognizes a channel of any length, window by window, in bounded memory.

use std::ops::Range;
use std::sync::Arc;

use crate::segmenter::CHUNK;
use crate::{Error, RATE_HZ, Recognizer, is_silent, seconds};

const SECOND: usize = RATE_HZ as usize;
/// In samples, of [`Passage::speech`].
const FRAME: usize = SECOND / Passage::FRAMES_A_SECOND;
/// A window that is heard again from where the words ran out moves on by at least this.
const LEAST_STEP: f64 = 2.0;
/// So much speech after the last word shows that the recognizer stopped early.
const LEFT_OVER: f64 = 0.6;
/// A word's time takes in the pauses around it, of which this much is kept.
const MARGIN: f64 = 0.3;
/// Accented English is often given less than even odds, and so is a short answer. Between this and
/// even odds, the speech counts as English only if its words have even odds too.
const LEAST_ENGLISH: f32 = 0.05;
const LEAST_SPEECH_FOR_LANGUAGE: f64 = 2.0;

/// One word, with its punctuation. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Word {
    pub text: String,
    pub start: f64,
    pub end: f64,
    /// From 0 to 1.
    pub confidence: f32,
}

/// What was heard in a stretch of one channel.
#[derive(Clone, Default)]
pub struct Passage {
    /// Where it begins.
    pub start: f64,
    /// Where the next one begins. Words after this are context, and will be heard again.
    pub until: f64,
    /// In order of time.
    pub words: Vec<Word>,
    /// For each frame from its start, whether somebody speaks.
    pub speech: Vec<bool>,
    /// Whether that is in another language than English.
    pub is_foreign: bool,
}

impl Passage {
    /// Of [`speech`](Self::speech).
    pub const FRAMES_A_SECOND: usize = 50;

    pub(crate) fn frames(&self, start: f64, end: f64) -> Range<usize> {
        let frame =
            |time: f64| ((time - self.start) * Self::FRAMES_A_SECOND as f64).round() as usize;
        let end = frame(end).min(self.speech.len());
        frame(start).min(end)..end
    }

    pub(crate) fn time(&self, frame: usize) -> f64 {
        self.start + seconds(frame * FRAME)
    }

    /// The seconds of speech between two times.
    pub fn spoken(&self, start: f64, end: f64) -> f64 {
        seconds(FRAME * self.speech[self.frames(start, end)].iter().filter(|&&is| is).count())
    }

    /// The words that no later passage has.
    pub fn settled(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().take_while(|word| word.start + word.end <= 2.0 * self.until)
    }

    fn without_pauses(&self, word: Word) -> Word {
        let (start, end) = (self.start + word.start, self.start + word.end);
        let spoken = || self.frames(start, end).filter(|&frame| self.speech[frame]);
        Word {
            start: spoken().next().map_or(start, |first| start.max(self.time(first) - MARGIN)),
            end: spoken().next_back().map_or(end, |last| end.min(self.time(last + 1) + MARGIN)),
            ..word
        }
    }
}

/// How much is heard at once, in samples.
#[derive(Clone, Copy)]
pub struct Pace {
    pub(crate) window: usize,
    /// A passage ends at the quietest moment between these two.
    cut: [usize; 2],
}

impl Pace {
    /// Long windows, which cost the least.
    pub const RECORDING: Self = Self { window: 20 * SECOND, cut: [15 * SECOND, 18 * SECOND] };
    pub(crate) const LIVE: Self = Self { window: 9 * SECOND, cut: [5 * SECOND, 13 * SECOND / 2] };
}

/// Turns one channel into passages.
pub struct Listener {
    recognizer: Arc<Recognizer>,
    pace: Pace,
    /// From the start of the next passage.
    sound: Vec<f32>,
    done: usize,
}

impl Listener {
    /// At the start of a channel.
    pub fn new(recognizer: Arc<Recognizer>, pace: Pace) -> Self {
        Self { recognizer, pace, sound: Vec::new(), done: 0 }
    }

    /// Takes more sound, and gives the passages that it completes.
    pub fn push(&mut self, sound: &[f32]) -> Result<Vec<Passage>, Error> {
        self.sound.extend(sound);
        self.while_holding(self.pace.window)
    }

    /// Gives the last passages.
    pub fn finish(&mut self) -> Result<Vec<Passage>, Error> {
        self.while_holding(FRAME)
    }

    fn while_holding(&mut self, least: usize) -> Result<Vec<Passage>, Error> {
        let mut passages = Vec::new();
        while self.sound.len() >= least {
            let (mut passage, length) = self.hear()?;
            self.sound.drain(..length);
            self.done += length;
            passage.until = seconds(self.done);
            passages.push(passage);
        }
        Ok(passages)
    }

    /// The next passage, and how many samples it settles.
    fn hear(&self) -> Result<(Passage, usize), Error> {
        let window = &self.sound[..self.sound.len().min(self.pace.window)];
        let mut passage = Passage { start: seconds(self.done), ..Passage::default() };
        if is_silent(window) {
            return Ok((passage, window.len()));
        }
        for chunk in window.chunks(CHUNK) {
            let activity = self.recognizer.segmenter.activity(chunk)?;
            let middles = (FRAME / 2..chunk.len()).step_by(FRAME);
            passage.speech.extend(middles.map(|sample| activity.at(sample) != 0));
        }
        let heard = self.recognizer.hear(window)?;
        let last_end = heard.words.last().map_or(0.0, |word| word.end);
        passage.words = heard.words.into_iter().map(|word| passage.without_pauses(word)).collect();
        let spoken =
            |from: f64, to: usize| passage.spoken(passage.start + from, seconds(self.done + to));
        let mut length = if window.len() < self.pace.window { window.len() } else { self.cut() };
        if last_end >= LEAST_STEP && spoken(last_end, length) > LEFT_OVER {
            length = (last_end * f64::from(RATE_HZ)) as usize;
        }
        let sure = passage.words.iter().filter(|word| word.confidence >= 0.5).count();
        let least = if 2 * sure > passage.words.len() { LEAST_ENGLISH } else { 0.5 };
        passage.is_foreign =
            heard.english < least && spoken(0.0, window.len()) >= LEAST_SPEECH_FOR_LANGUAGE;
        Ok((passage, length))
    }

    fn cut(&self) -> usize {
        let energy = |middle: usize| -> f32 {
            self.sound[middle - 4 * FRAME..middle + 4 * FRAME].iter().map(|x| x * x).sum()
        };
        let [first, last] = self.pace.cut;
        let moments = (first..=last).rev().step_by(FRAME).map(|middle| (energy(middle), middle));
        moments.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(last, |quietest| quietest.1)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.sound.fill(0.0);
    }
}
