//! Speech that the recognizer left out. It may hold an item, so it is muted.

use std::ops::Range;

use crate::finder::PADDING;
use crate::rules::SURE;
use crate::{Finding, Passage, Reason, Word, merged};

/// So much speech that no word accounts for may hold an item.
pub const UNEXPLAINED: f64 = 0.6;
/// An utterance lacks words if it lasts this much longer than its words would in slow speech.
const TOO_LONG: f64 = 0.25;
/// A word's start may be found this early, and so in the utterance before its own.
const EARLY: f64 = 0.1;
/// An omission runs into a word that is this near.
const NEAR: f64 = 0.2;

/// The times of those `frames` that are set.
fn stretches(passage: &Passage, frames: &[bool]) -> Vec<Finding> {
    let set = (0..frames.len()).filter(|&frame| frames[frame]).map(|frame| Finding {
        start: passage.time(frame),
        end: passage.time(frame + 1),
        reason: Reason::Unrecognized,
    });
    merged(set.collect())
}

fn padded(passage: &Passage, word: &Word) -> Range<usize> {
    passage.frames(word.start - PADDING[0], word.end + PADDING[1])
}

/// Speech that lies outside every word, with the doubted words that it runs into.
fn wordless(passage: &Passage) -> Vec<Finding> {
    let mut left = passage.speech.clone();
    passage.words.iter().for_each(|word| left[padded(passage, word)].fill(false));
    let mut found = stretches(passage, &left);
    found.retain(|stretch| stretch.end - stretch.start >= UNEXPLAINED);
    for stretch in &mut found {
        let (start, end) = (stretch.start - NEAR, stretch.end + NEAR);
        let touching = passage.words.iter().filter(|word| word.start < end && start < word.end);
        for word in touching.filter(|word| word.confidence < SURE) {
            (stretch.start, stretch.end) =
                (stretch.start.min(word.start), stretch.end.max(word.end));
        }
    }
    found
}

/// The words on both sides of an omission stretch over it, each by too little to stand out. So
/// this weighs each utterance between two pauses against the words that begin in it.
fn underfilled(passage: &Passage) -> Vec<Finding> {
    let (mut left, mut words) = (vec![false; passage.speech.len()], &passage.words[..]);
    for utterance in stretches(passage, &passage.speech) {
        let begins_in = |word: &&Word| (word.start + EARLY).min(word.end) < utterance.end;
        let own;
        (own, words) = words.split_at(words.iter().take_while(begins_in).count());
        let longest: f64 = own.iter().map(Word::longest_duration).sum();
        let spoken = passage.spoken(utterance.start, utterance.end);
        if spoken >= UNEXPLAINED && spoken - longest > TOO_LONG {
            left[passage.frames(utterance.start, utterance.end)].fill(true);
            let is_trusted = |word: &&Word| word.confidence >= SURE && passage.excess(word) <= 0.0;
            own.iter().filter(is_trusted).for_each(|word| left[padded(passage, word)].fill(false));
        }
    }
    stretches(passage, &left)
}

pub fn find(passage: &Passage) -> Vec<Finding> {
    [wordless(passage), underfilled(passage)].concat()
}
