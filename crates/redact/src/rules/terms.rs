//! The user's own words and phrases, matched by spelling and by sound.

use std::path::Path;

use rphonetic::DoubleMetaphone;
use speech_privacy_infer::files::read_text;
use strsim::normalized_levenshtein as likeness;

use super::{mark, plain};
use crate::{Error, Reason, Word};

const MOST_BYTES: u64 = 1 << 20;
/// A recognizer may split a term that it does not know into this many more words.
const MORE_WORDS: usize = 2;
const SAME_SPELLING: f64 = 0.8;
/// Sound codes drop the vowels, so a short one fits many words, and the spelling must be near too.
const SAME_SOUND: f64 = 0.5;
const LONG_CODE: usize = 4;

struct Phrase {
    /// With no spaces.
    spelling: String,
    /// Its two codes in Double Metaphone (Philips, 2000), if that reads its script.
    sounds: Vec<String>,
}

impl Phrase {
    fn new(spelling: String) -> Self {
        let is_legible =
            !spelling.is_empty() && spelling.bytes().all(|byte| byte.is_ascii_alphabetic());
        let codes = is_legible.then(|| DoubleMetaphone::new(None).double_metaphone(&spelling));
        let sounds = codes.map_or(Vec::new(), |codes| vec![codes.primary(), codes.alternate()]);
        Self { spelling, sounds }
    }

    /// `is_strange` if the recognizer wrote a name, or doubted what it wrote.
    fn matches(&self, heard: &Self, is_strange: bool) -> bool {
        let (length, heard_length) = (self.spelling.len(), heard.spelling.len());
        // Scripts with no spaces give whole phrases for words.
        if !self.spelling.is_ascii() && heard.spelling.contains(&self.spelling) {
            return true;
        }
        if length > 2 * heard_length || heard_length > 2 * length {
            return false;
        }
        let spelled = likeness(&self.spelling, &heard.spelling);
        let is_long = self.sounds.iter().any(|code| code.len() >= LONG_CODE);
        let own = self.sounds.iter().filter(|code| !code.is_empty());
        let pairs = own.flat_map(|own| heard.sounds.iter().map(move |code| likeness(own, code)));
        let sounded = pairs.fold(0.0, f64::max);
        spelled >= SAME_SPELLING
            || heard.spelling.strip_suffix('s') == Some(&self.spelling)
            || (sounded == 1.0 && (is_long || is_strange || spelled >= SAME_SOUND))
            || (sounded >= 0.75 && is_long && is_strange && spelled >= SAME_SOUND)
    }
}

/// A list of words and phrases. It has no `Debug`, since they may be names.
#[derive(Default)]
pub struct Terms {
    phrases: Vec<Phrase>,
    most_words: usize,
}

impl Terms {
    /// One to a line, or with commas, semicolons or tabs between them.
    pub fn new(text: &str) -> Self {
        let terms =
            || text.split(['\n', '\r', ',', ';', '\t']).filter(|term| !plain(term).is_empty());
        let most_words =
            terms().map(|term| term.split([' ', '-', '\u{a0}']).count()).max().unwrap_or(0);
        Self { phrases: terms().map(|term| Phrase::new(plain(term))).collect(), most_words }
    }

    /// From a file, which must list some.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refusal =
            |cause: &str| Error::Setting(format!("cannot use the words in {path:?}: {cause}"));
        let text = read_text(path, MOST_BYTES).map_err(|cause| refusal(&cause.to_string()))?;
        if text.contains('\0') {
            return Err(refusal("it is not text"));
        }
        Some(Self::new(&text))
            .filter(|terms| !terms.is_empty())
            .ok_or_else(|| refusal("it lists none"))
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.phrases.is_empty()
    }

    /// Each one as it is compared.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().map(|phrase| phrase.spelling.as_str())
    }

    pub(super) fn find(&self, words: &[Word], marks: &mut [Option<Reason>]) {
        let plain: Vec<_> = words.iter().map(Word::plain).collect();
        let longest = if self.is_empty() { 0 } else { self.most_words + MORE_WORDS };
        let mut found = vec![Vec::new(); words.len()];
        for count in 1..=longest {
            for (first, group) in words.windows(count).enumerate() {
                let heard = Phrase::new(plain[first..][..count].concat());
                let is_strange = group
                    .iter()
                    .all(|word| word.confidence < 0.5 || word.text.starts_with(char::is_uppercase));
                for (index, term) in self.phrases.iter().enumerate() {
                    // A term that fewer of these words make needs no neighbours, unless they complete it.
                    let is_found =
                        || found[first..][..count].iter().any(|terms| terms.contains(&index));
                    if term.spelling == heard.spelling
                        || (!is_found() && term.matches(&heard, is_strange))
                    {
                        found[first..][..count].iter_mut().for_each(|terms| terms.push(index));
                        mark(&mut marks[first..][..count], Reason::Term);
                    }
                }
            }
        }
    }
}
