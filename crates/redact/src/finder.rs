//! From passages to the spans that are silenced. Doubt only ever adds to them.

use std::sync::Arc;

use crate::omissions::{self, UNEXPLAINED};
use crate::rules::{SURE, UNSURE};
use crate::{Error, Finding, Passage, Reason, Rules, Word, merged};

/// Words of the passages before, which a run or a name may go on from.
const HISTORY: usize = 24;
/// The next passage hears what begins later than this after its own start.
const OVERLAP: f64 = 0.5;
/// A longer pause within a run is left as it is.
const LONGEST_PAUSE: f64 = 2.0;
/// Word times are estimates, so a finding reaches this far before and after its words.
pub(crate) const PADDING: [f64; 2] = [0.08, 0.04];
const MOST_UNSURE_WORDS: usize = 3;
/// Words that are nearer than this have no pause between them.
const JOINED: f64 = 0.1;

/// Applies [`Rules`] to the passages of one channel.
pub struct Finder {
    rules: Arc<Rules>,
    history: Vec<Word>,
    is_live: bool,
}

fn marked(marks: &[Option<Reason>]) -> Vec<usize> {
    (0..marks.len()).filter(|&at| marks[at].is_some()).collect()
}

fn is_run(mark: Option<Reason>) -> bool {
    matches!(mark, Some(Reason::Number | Reason::Spelling))
}

fn mark_unsure_neighbours(words: &[Word], marks: &mut [Option<Reason>]) {
    for (at, step) in marked(marks).into_iter().flat_map(|at| [(at, -1), (at, 1)]) {
        let outward =
            (1..=MOST_UNSURE_WORDS as isize).map_while(|n| at.checked_add_signed(step * n));
        let edge = &words[at];
        let is_open = edge.confidence < UNSURE && is_run(marks[at]);
        let is_doubted = |word: &Word| {
            // A run that ends in doubt may well go on, so the word that it runs into must be sure.
            let is_joined = (word.start - edge.end).max(edge.start - word.end) < JOINED;
            word.confidence < if is_open && is_joined { SURE } else { UNSURE }
        };
        for near in outward.take_while(|&near| words.get(near).is_some_and(is_doubted)) {
            marks[near].get_or_insert(Reason::Unsure);
        }
    }
}

/// A few words between two parts of an item are likely a part too, unless one of them is sure.
fn mark_gaps(words: &[Word], marks: &mut [Option<Reason>]) {
    for ends in marked(marks).windows(2) {
        let (gap, is_by_run) = (ends[0] + 1..ends[1], ends.iter().any(|&at| is_run(marks[at])));
        let is_doubted = words[gap.clone()].iter().all(|word| word.confidence < SURE);
        if is_by_run && is_doubted && gap.len() <= MOST_UNSURE_WORDS {
            marks[gap].fill(Some(Reason::Unsure));
        }
    }
}

impl Finder {
    /// For a whole recording.
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, history: Vec::new(), is_live: false }
    }

    /// For a stream, in which a run may go on past what has been heard.
    pub(crate) fn live(rules: Arc<Rules>) -> Self {
        Self { is_live: true, ..Self::new(rules) }
    }

    /// What is found in the next passage. It may reach back into earlier ones.
    pub fn read(&mut self, passage: &Passage) -> Result<Vec<Finding>, Error> {
        let words = [&self.history[..], &passage.words[..]].concat();
        let mut marks = self.rules.marks(&words, self.is_live)?;
        let excess = |word: &Word| passage.excess(word);
        for at in self.history.len()..words.len() {
            let follows_finding = at > 0 && marks[at - 1].is_some_and(|reason| !reason.is_doubt());
            if excess(&words[at]) > UNEXPLAINED / if follows_finding { 2.0 } else { 1.0 } {
                marks[at].get_or_insert(Reason::Unrecognized);
            }
        }
        mark_unsure_neighbours(&words, &mut marks);
        mark_gaps(&words, &mut marks);
        let mut found = omissions::find(passage);
        if passage.is_foreign {
            found.push(Finding {
                start: passage.start,
                end: passage.until,
                reason: Reason::Language,
            });
        }
        for (at, word) in words.iter().enumerate() {
            let Some(reason) = marks[at] else { continue };
            let next = words.get(at + 1).filter(|_| marks[at + 1].is_some());
            let next = next.filter(|next| next.start < word.end + LONGEST_PAUSE);
            let end = next.map_or(word.end, |next| word.end.max(next.start));
            // What the word before cannot account for may be the beginning.
            let before = words[..at].last().filter(|before| excess(before) > 0.0);
            let start = before.map_or(word.start, |before| {
                word.start.min(before.start + before.longest_duration())
            });
            found.push(Finding { start, end, reason });
        }
        // An item that begins in time counts whole, since the next passage may leave it out.
        found = merged(found);
        found.retain(|one| one.start < passage.until + OVERLAP);
        for one in &mut found {
            (one.start, one.end) = ((one.start - PADDING[0]).max(0.0), one.end + PADDING[1]);
        }
        self.history.extend(passage.settled().cloned());
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        Ok(merged(found))
    }
}
