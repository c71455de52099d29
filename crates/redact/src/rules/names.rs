//! People, places and organizations: the tagger's, and those that their place in a sentence shows.

use super::{is_in, mark};
use crate::{Reason, Word};

const LIKELY: f32 = 0.3;
/// A capital amid a sentence is the recognizer's own vote for a name.
const LIKELY_WITH_CAPITAL: f32 = 0.02;
const TITLES: &str = "mr mrs ms mister missus dr";
const NAME_WORDS: &str = "name surname nickname";
const LEAD_INS: [[&str; 2]; 4] =
    [["this", "is"], ["name", "is"], ["speaking", "to"], ["speaking", "with"]];
const GARBLED: f32 = 0.4;
const GARBLED_WORDS: usize = 3;
const NOT_NAMES: &str = "i im ill ive id a an the not on in and is was spelled spelt";

fn is_capitalized(word: &Word) -> bool {
    word.text.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with(char::is_uppercase)
        && word.text.contains(char::is_lowercase)
}

/// `chances` are the tagger's, that each word is part of a name.
pub fn find(words: &[Word], chances: &[f32], marks: &mut [Option<Reason>]) {
    let plain: Vec<_> = words.iter().map(Word::plain).collect();
    let mut follows_name = false;
    for (at, word) in words.iter().enumerate() {
        let back = |steps: usize| at.checked_sub(steps).map_or("", |at| &plain[at]);
        let has_title = is_in(TITLES, back(1));
        let opens = !has_title && (at == 0 || words[at - 1].text.ends_with(['.', '?', '!']));
        let is_introduced = has_title
            || (is_in(NAME_WORDS, back(2)) && is_in("is was", back(1)))
            || (back(2) == "my" && back(1) == "names");
        // An unknown name comes out as a few ordinary words, one of them doubted.
        let is_garbled =
            words[at..].iter().take(GARBLED_WORDS).any(|word| word.confidence < GARBLED)
                && (is_in("called named", back(1)) || LEAD_INS.contains(&[back(2), back(1)]));
        if is_garbled {
            let count =
                words[at..].iter().take(GARBLED_WORDS).rposition(|word| word.confidence < GARBLED);
            mark(&mut marks[at..=at + count.unwrap_or(0)], Reason::Name);
        }
        let has_capital = !opens && is_capitalized(word);
        let is_hinted =
            is_introduced || (has_capital && (follows_name || chances[at] >= LIKELY_WITH_CAPITAL));
        follows_name = chances[at] >= LIKELY || (is_hinted && !is_in(NOT_NAMES, &plain[at]));
        if follows_name {
            mark(&mut marks[at..=at], Reason::Name);
        }
    }
}
