//! E-mail addresses, written out or as they are spoken.

use super::{is_in, mark};
use crate::{Reason, Word};

const DOMAINS: &str = "com org net edu gov io co info uk us ca au nz ie de fr in";
/// Those that are safe to take for a domain when nothing but a full stop comes before.
const PLAIN_DOMAINS: &str = "com org net edu gov";
const PROVIDERS: &str = "gmail hotmail outlook yahoo icloud aol protonmail";
/// What comes just before an address, and is no part of it.
const LEAD_INS: &str = "is its was to at on me email mail address be use try thats";
const MOST_LOCAL_WORDS: usize = 6;
const MOST_HOST_WORDS: usize = 5;

/// Whether the word at `at` may end an address.
fn is_domain(words: &[Word], plain: &[String], at: usize) -> bool {
    let text = words[at].text.trim_end_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let follows_dot = at > 0 && plain[at - 1] == "dot";
    text.contains('@')
        || is_in(PROVIDERS, &plain[at])
        || is_in(PLAIN_DOMAINS, &plain[at])
        || text
            .rsplit_once('.')
            .map_or(follows_dot.then_some(&*text), |parts| Some(parts.1))
            .is_some_and(|last| is_in(DOMAINS, last))
}

pub fn find(words: &[Word], marks: &mut [Option<Reason>]) {
    let plain: Vec<_> = words.iter().map(Word::plain).collect();
    for last in (0..words.len()).filter(|&at| is_domain(words, &plain, at)) {
        let is_at = |&at: &usize| plain[at] == "at" || words[at].text.contains('@');
        // A recognizer often runs "at" into the words around it.
        let is_written = words[last].text.trim_end_matches('.').contains('.');
        let at = (last.saturating_sub(MOST_HOST_WORDS)..=last).rev().find(is_at);
        let Some(at) = at.or(is_written.then_some(last)) else { continue };
        let local = plain[..at].iter().rev().take(MOST_LOCAL_WORDS);
        let first = at - local.take_while(|word| !is_in(LEAD_INS, word)).count();
        mark(&mut marks[first..=last], Reason::Email);
    }
}
