//! Which words of a transcript are to be silenced.

mod addresses;
mod names;
mod numbers;
mod tagger;
mod terms;

use std::fmt;
use std::str::FromStr;

use speech_privacy_infer::Backend;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use self::tagger::Tagger;
pub use self::terms::Terms;
use crate::{Error, Reason, Word};

/// A word that is less sure than this may belong to a finding beside it.
pub(crate) const UNSURE: f32 = 0.4;
/// A word that is this sure is taken as it was heard, even where a digit is likely.
pub(crate) const SURE: f32 = 0.7;

/// The built-in kinds of thing to find.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds {
    /// Runs of digits, dates, spelled letters, e-mail addresses and keypad tones.
    pub numbers: bool,
    /// People, places and organizations.
    pub names: bool,
}

impl Kinds {
    /// Whether there is any.
    pub fn any(self) -> bool {
        self.numbers || self.names
    }
}

impl FromStr for Kinds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut kinds = Self::default();
        for name in text.split(',').map(str::trim).filter(|_| text != "none") {
            match name {
                "numbers" => kinds.numbers = true,
                "names" => kinds.names = true,
                _ => return Err("write numbers, names, both with a comma between, or none"),
            }
        }
        Ok(kinds)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match (self.numbers, self.names) {
            (true, true) => "numbers,names",
            (true, false) => "numbers",
            (false, true) => "names",
            (false, false) => "none",
        })
    }
}

/// What to find. Threads may share it.
pub struct Rules {
    kinds: Kinds,
    tagger: Option<Tagger>,
    terms: Terms,
}

impl Word {
    /// In lower case, with no accents or punctuation.
    pub fn plain(&self) -> String {
        plain(&self.text)
    }
}

fn plain(text: &str) -> String {
    let letters = text.nfkd().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).collect()
}

/// Whether `word` is in a list that has spaces between its words.
fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|one| one == word)
}

/// A word keeps its first reason.
fn mark(marks: &mut [Option<Reason>], reason: Reason) {
    marks.iter_mut().for_each(|mark| *mark = mark.or(Some(reason)));
}

impl Rules {
    /// Loads the model `names`, if names are wanted.
    pub fn load(kinds: Kinds, terms: Terms, backend: Backend) -> Result<Self, Error> {
        Ok(Self { kinds, tagger: kinds.names.then(|| Tagger::load(backend)).transpose()?, terms })
    }

    /// Those that it finds.
    pub fn kinds(&self) -> Kinds {
        self.kinds
    }

    /// Those that it finds.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// If `is_open`, unheard words may come before the first and after the last.
    pub(crate) fn marks(
        &self,
        words: &[Word],
        is_open: bool,
    ) -> Result<Vec<Option<Reason>>, Error> {
        let mut marks = vec![None; words.len()];
        if self.kinds.numbers {
            addresses::find(words, &mut marks);
            numbers::find(words, is_open, &mut marks);
        }
        self.terms.find(words, &mut marks);
        if let Some(tagger) = &self.tagger {
            names::find(words, &tagger.chances(words)?, &mut marks);
        }
        Ok(marks)
    }
}
