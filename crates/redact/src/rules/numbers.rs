//! Runs of digits and spelled letters, and dates, however a recognizer writes them.

use super::{SURE, UNSURE, is_in, mark};
use crate::{Reason, Word};

const SHORTEST_RUN: usize = 3;
/// The most words that may lie between two parts of a run.
const LONGEST_LINK: usize = 3;

const UNITS: &str = "zero one two three four five six seven eight nine nought naught nil niner";
const TEENS: &str =
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const SCALES: &str = "hundred thousand million billion";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh \
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth \
    thirtieth";
const MONTHS: &str = "january february march april may june july august september october \
    november december jan feb apr aug sep sept oct nov dec";
/// Ordinary words that are also a digit or a letter, or sound like one. Amid a run, they count.
const LIKE_SYMBOLS: &str = "oh a i to too for fore won ate tree free sex be bee see sea gee jay kay \
    el em en pea queue are tea tee you why ex zed zee double triple treble apostrophe alpha bravo \
    charlie delta echo foxtrot golf hotel india juliet kilo lima mike oscar papa quebec romeo \
    sierra tango uniform victor whiskey xray yankee zulu";
/// Those of them that count at a run's end too. The others count there unless they are sure.
const AT_EDGES: &str = "oh double triple treble";
const LINKS: &str = "and then uh um umm er erm ah hmm dash hyphen point dot slash space plus \
    extension sorry no yes yeah okay ok right capital";
/// Capitals that are read as letters, but spell nothing out.
const ABBREVIATIONS: &str = "OK TV AM PM ID US UK";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// With how many digits it stands for.
    Digits(usize),
    Letters(usize),
    LikeSymbol,
    Link,
    Other,
}

/// A word's runs of digits and of letters: `4-B's` has `4` and `B's`.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c));
    parts.flat_map(|mut part| {
        std::iter::from_fn(move || {
            let is_digit = part.chars().next()?.is_numeric();
            let piece;
            (piece, part) = part
                .split_at(part.find(|c: char| c.is_numeric() != is_digit).unwrap_or(part.len()));
            Some(piece)
        })
    })
}

/// `before` is the piece before, in lower case.
fn part(piece: &str, before: &str, has_case: bool) -> Part {
    let (word, length) = (piece.to_lowercase(), piece.chars().count());
    let is = |list| is_in(list, &word);
    match () {
        () if piece.starts_with(char::is_numeric) => Part::Digits(length),
        () if is("st nd rd th") && before.starts_with(char::is_numeric) => Part::Digits(0),
        () if (is(UNITS) || is(ORDINALS)) && is_in(TENS, before) => Part::Digits(0),
        () if is(UNITS) => Part::Digits(1),
        () if is(TEENS) || is(TENS) || is(SCALES) => Part::Digits(2),
        () if is(LIKE_SYMBOLS) => Part::LikeSymbol,
        () if is(LINKS) => Part::Link,
        () if length == 1 && piece.starts_with(char::is_alphabetic) => Part::Letters(1),
        () if has_case && piece.chars().all(char::is_uppercase) && !is_in(ABBREVIATIONS, piece) => {
            Part::Letters(length)
        }
        () => Part::Other,
    }
}

struct Piece {
    /// The index of its word.
    word: usize,
    plain: String,
    part: Part,
    is_sure: bool,
}

impl Piece {
    fn is_symbol(&self) -> bool {
        matches!(self.part, Part::Digits(_) | Part::Letters(_))
    }
}

fn split(words: &[Word]) -> Vec<Piece> {
    let has_case = words.iter().any(|word| word.text.contains(char::is_lowercase));
    let mut all = Vec::<Piece>::new();
    for (word, Word { text, confidence, .. }) in words.iter().enumerate() {
        for piece in pieces(text) {
            let part = part(piece, all.last().map_or("", |last| &last.plain), has_case);
            all.push(Piece {
                word,
                plain: piece.to_lowercase(),
                // A doubted word amid a run is likely a misheard part of it.
                part: if part == Part::Other && *confidence < UNSURE { Part::Link } else { part },
                is_sure: *confidence >= SURE,
            });
        }
    }
    // In "B as in boy" and "B for boy", the last word gives the letter away too.
    for at in 0..all.len() {
        let next = |step: usize| all.get(at + step).map_or("", |piece| &piece.plain);
        let is_letter = next(0).len() == 1 && !matches!(all[at].part, Part::Digits(_));
        let count =
            if (next(1), next(2)) == ("as", "in") { 3 } else { 2 * usize::from(next(1) == "for") };
        if is_letter && count > 0 && next(count).starts_with(next(0)) {
            all[at..=at + count].iter_mut().for_each(|piece| piece.part = Part::Letters(1));
        }
    }
    all
}

fn find_runs(pieces: &[Piece], is_open: bool, marks: &mut [Option<Reason>]) {
    let symbols: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].is_symbol()).collect();
    let is_linked = |&a: &usize, &b: &usize| {
        let between = || pieces[a + 1..b].iter().map(|piece| piece.part);
        between().all(|part| part != Part::Other)
            && between().filter(|&part| part == Part::Link).count() <= LONGEST_LINK
    };
    for run in symbols.chunk_by(is_linked) {
        let (first, last) = (run[0], run[run.len() - 1]);
        // A lone "a" or "I" is a word, unless it is joined to the run or the run has letters.
        let has_letters = run.iter().any(|&at| matches!(pieces[at].part, Part::Letters(_)));
        let belongs = |edge: usize| {
            move |piece: &&Piece| {
                is_in(AT_EDGES, &piece.plain)
                    || (piece.part == Part::LikeSymbol
                        && (!piece.is_sure
                            || piece.word == pieces[edge].word
                            || (has_letters && piece.plain.len() == 1)))
            }
        };
        let first = first - pieces[..first].iter().rev().take_while(belongs(first)).count();
        let last = last + pieces[last + 1..].iter().take_while(belongs(last)).count();
        let (mut digits, mut letters, mut others) = (0, 0, 0);
        for piece in &pieces[first..=last] {
            match piece.part {
                Part::Digits(count) => digits += count,
                Part::Letters(count) => letters += count,
                Part::LikeSymbol => others += 1 + usize::from(is_in("triple treble", &piece.plain)),
                Part::Link | Part::Other => {}
            }
        }
        let ends_nothing = |side: &[Piece]| side.iter().all(|piece| piece.part != Part::Other);
        let may_go_on =
            is_open && (ends_nothing(&pieces[..first]) || ends_nothing(&pieces[last + 1..]));
        if digits + letters + others >= SHORTEST_RUN || may_go_on {
            let reason = if letters > digits { Reason::Spelling } else { Reason::Number };
            mark(&mut marks[pieces[first].word..=pieces[last].word], reason);
        }
    }
}

/// A month with a day or a year on either side.
fn find_dates(pieces: &[Piece], marks: &mut [Option<Reason>]) {
    let is_figure = |at: usize| {
        matches!(pieces[at].part, Part::Digits(_)) || is_in(ORDINALS, &pieces[at].plain)
    };
    let goes_on = |&at: &usize| is_figure(at) || is_in("of the oh", &pieces[at].plain);
    for month in (0..pieces.len()).filter(|&at| is_in(MONTHS, &pieces[at].plain)) {
        let first = (0..month).rev().take_while(goes_on).filter(|&at| is_figure(at)).last();
        let last = (month + 1..pieces.len()).take_while(goes_on).filter(|&at| is_figure(at)).last();
        if first.or(last).is_some() {
            let [first, last] = [first, last].map(|at| pieces[at.unwrap_or(month)].word);
            mark(&mut marks[first..=last], Reason::Date);
        }
    }
}

pub fn find(words: &[Word], is_open: bool, marks: &mut [Option<Reason>]) {
    let pieces = split(words);
    find_dates(&pieces, marks);
    find_runs(&pieces, is_open, marks);
}
