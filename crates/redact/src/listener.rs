//! Recognizes a channel of any length, window by window, in bounded memory.

use std::ops::Range;
use std::sync::Arc;

use speech_privacy_dsp::dot;

use crate::segmenter::CHUNK;
use crate::{Error, RATE_HZ, Recognizer, is_silent, seconds};

const SECOND: usize = RATE_HZ as usize;
/// In samples, of [`Passage::speech`].
const FRAME: usize = SECOND / Passage::FRAMES_A_SECOND;
/// A window that is heard again from where the words ran out moves on by at least this.
const LEAST_STEP: f64 = 2.0;
/// So much speech that no word accounts for shows that the recognizer left some out.
const LEFT_OVER: f64 = 0.6;
/// A word's time takes in the pauses around it, of which this much is kept.
const MARGIN: f64 = 0.3;
/// In frames. A short one counts only within so many seconds of a word's end.
const PAUSE: usize = 5;
const LONG_PAUSE: usize = 15;
const LAST_MOMENT: f64 = 0.2;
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

impl Word {
    /// The longest that it takes in slow speech.
    pub(crate) fn longest_duration(&self) -> f64 {
        let of = |letter: char| if letter.is_numeric() { 0.6 } else { 0.07 };
        0.3 + self.text.chars().filter(|letter| letter.is_alphanumeric()).map(of).sum::<f64>()
    }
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

    /// The seconds of speech in a word's time that the word cannot account for.
    pub(crate) fn excess(&self, word: &Word) -> f64 {
        self.spoken(word.start, word.end) - word.longest_duration()
    }

    /// The words that no later passage has.
    pub fn settled(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().take_while(|word| word.start + word.end <= 2.0 * self.until)
    }

    /// `word`'s times count from the passage's start. `is_quiet` has a verdict for each frame.
    fn without_pauses(&self, word: Word, is_quiet: &[bool]) -> Word {
        let (start, mut end) = (self.start + word.start, self.start + word.end);
        // What follows a pause at a word's very end is the start of the next.
        let last = self.frames(start.max(end - LAST_MOMENT), end);
        end = last_pause(is_quiet, last, PAUSE).map_or(end, |at| self.time(at + 1));
        let spoken = || self.frames(start, end).filter(|&frame| self.speech[frame]);
        Word {
            start: spoken().next().map_or(start, |first| start.max(self.time(first) - MARGIN)),
            end: spoken().next_back().map_or(end, |last| end.min(self.time(last + 1) + MARGIN)),
            ..word
        }
    }

    /// If the recognizer passed over speech or stopped early within `length` seconds: where to
    /// listen again. It does best from a pause, and worst from the middle of an item.
    fn second_try(&self, length: f64, is_quiet: &[bool]) -> Option<f64> {
        let (first, last) = (self.start + LEAST_STEP, self.start + length);
        let stretched = self.words.iter().filter(|word| self.excess(word) > LEFT_OVER);
        let ends = self.words.last().map(|word| word.end);
        let early_end = ends.filter(|&end| self.spoken(end, last) > LEFT_OVER);
        let mut omissions = stretched.map(|word| word.start).chain(early_end);
        let omission = omissions.find(|time| (first..last).contains(time))?;
        let frames = self.frames(first, last.min(omission + MARGIN));
        let pause =
            last_pause(is_quiet, frames, LONG_PAUSE).map(|at| self.time(at + LONG_PAUSE / 2));
        let word = self.words.iter().map(|word| word.start).rfind(|&start| start < omission);
        Some(pause.or(word).map_or(omission, |time| time.clamp(first, omission)))
    }
}

/// Where the last `len` quiet frames in a row begin.
fn last_pause(is_quiet: &[bool], frames: Range<usize>, len: usize) -> Option<usize> {
    let first = frames.start;
    is_quiet[frames].windows(len).rposition(|all| !all.contains(&false)).map(|at| first + at)
}

/// Whether each frame holds no more than the sound's background, or is far under its loud parts.
fn quiet_frames(sound: &[f32]) -> Vec<bool> {
    let powers: Vec<_> = sound.chunks(FRAME).map(|frame| dot(frame, frame)).collect();
    let mut sorted = powers.clone();
    sorted.sort_by(f32::total_cmp);
    let [floor, loud] = [1, 18].map(|twentieths| sorted[sorted.len() * twentieths / 20]);
    let limit = (2.0 * floor).clamp(loud / 3000.0, loud / 8.0);
    powers.into_iter().map(|power| power <= limit).collect()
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
        let (words, is_quiet) = (heard.words.into_iter(), quiet_frames(window));
        passage.words = words.map(|word| passage.without_pauses(word, &is_quiet)).collect();
        let sure = passage.words.iter().filter(|word| word.confidence >= 0.5).count();
        let least = if 2 * sure > passage.words.len() { LEAST_ENGLISH } else { 0.5 };
        let spoken = passage.spoken(passage.start, seconds(self.done + window.len()));
        passage.is_foreign = heard.english < least && spoken >= LEAST_SPEECH_FOR_LANGUAGE;
        let mut length = if window.len() < self.pace.window { window.len() } else { self.cut() };
        if let Some(time) = passage.second_try(seconds(length), &is_quiet) {
            // The next passage hears the rest again, and is its only judge.
            length = ((time - passage.start) * f64::from(RATE_HZ)) as usize;
            passage.words.retain(|word| word.start < time);
            passage.speech.truncate(length / FRAME);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn word(start: f64, end: f64) -> Word {
        Word { text: "four".into(), start, end, confidence: 1.0 }
    }

    /// Ten seconds of speech, with a verdict for each frame on whether it lies in the pause.
    fn speech_with(pause: Range<f64>, words: Vec<Word>) -> (Passage, Vec<bool>) {
        let mut passage = Passage { words, ..Passage::default() };
        passage.speech = vec![true; 10 * Passage::FRAMES_A_SECOND];
        let frames = 0..passage.speech.len();
        let is_quiet = frames.map(|frame| pause.contains(&passage.time(frame))).collect();
        (passage, is_quiet)
    }

    fn words_until(end: u32) -> Vec<Word> {
        (0..2 * end).map(|at| f64::from(at) / 2.0).map(|at| word(at, at + 0.5)).collect()
    }

    #[test]
    fn a_word_ends_in_a_pause_only_at_its_very_end() {
        let end_with = |pause| {
            let (passage, is_quiet) = speech_with(pause, Vec::new());
            passage.without_pauses(word(1.0, 2.0), &is_quiet).end
        };
        assert!((1.8..1.9).contains(&end_with(1.7..1.95)));
        assert_eq!(end_with(1.3..1.6), 2.0);
    }

    #[test]
    fn speech_that_the_words_account_for_is_heard_once() {
        let (passage, is_quiet) = speech_with(4.0..4.5, words_until(10));
        assert_eq!(passage.second_try(10.0, &is_quiet), None);
    }

    #[test]
    fn an_omission_is_heard_again_from_the_pause_before_it() {
        let mut skipping = words_until(10);
        skipping.splice(12..18, [word(6.0, 9.0)]);
        for words in [words_until(6), skipping] {
            let (passage, is_quiet) = speech_with(4.0..4.5, words);
            assert!((4.0..4.5).contains(&passage.second_try(10.0, &is_quiet).unwrap()));
        }
    }

    #[test]
    fn a_second_try_always_moves_on() {
        let (passage, is_quiet) = speech_with(0.5..1.0, words_until(2));
        assert_eq!(passage.second_try(10.0, &is_quiet), Some(LEAST_STEP));
    }
}
