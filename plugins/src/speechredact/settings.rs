//! The element's own properties, and the models that they ask for.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use speech_privacy_anonymizer::{BACKENDS, BackendChoice, declare_settings};
use speech_privacy_redact::{Error, FILLS, Fill, Kinds, Recognizer, Rules, Terms};

use crate::lock;

declare_settings! {
    pub struct Settings {
        /// What to mute in English speech: numbers, names, both with a comma between, or none.
        redact: String = "numbers,names".into() => ("Redact", (), Fixed, |_| true),
        /// A file of more words and phrases to mute, one to a line.
        redact_words: Option<PathBuf> = None => ("Redact words", (), Fixed, |_| true),
        /// What takes the place of a muted span.
        redact_with: Fill = Fill::Silence => ("Redact with", FILLS, Fixed, |_| true),
        /// What runs the model.
        backend: BackendChoice = BackendChoice::Auto => ("Back end", BACKENDS, Fixed, |_| true),
        /// The library file to try first.
        onnxruntime_path: Option<PathBuf> = None => ("ONNX Runtime path", (), Fixed, |_| true),
    }
}

/// All the calls of a recorder share one of these.
#[derive(Clone)]
pub struct Models {
    pub recognizer: Arc<Recognizer>,
    pub rules: Arc<Rules>,
}

type Loaded = (BackendChoice, Weak<Recognizer>, Weak<Rules>);
static LOADED: Mutex<Vec<Loaded>> = Mutex::new(Vec::new());

impl Settings {
    /// Also says why each ONNX Runtime was passed over.
    pub fn load(&self) -> Result<(Models, Vec<String>), Error> {
        let refusal = |cause| Error::Setting(format!("redact cannot be used: {cause}"));
        let kinds: Kinds = self.redact.parse().map_err(refusal)?;
        let terms = self.redact_words.as_deref().map(Terms::read).transpose()?.unwrap_or_default();
        if !kinds.any() && terms.is_empty() {
            return Err(refusal("with none, and no redact-words, nothing would be muted"));
        }
        let mut passed_over = Vec::new();
        let backend = self.backend.resolve(self.onnxruntime_path.as_deref(), &mut passed_over)?;
        let mut loaded = lock(&LOADED);
        loaded.retain(|one| one.2.strong_count() > 0);
        let alike = || loaded.iter().filter(|one| one.0 == backend.into());
        let is_same = |rules: &Arc<Rules>| {
            rules.kinds() == kinds && rules.terms().spellings().eq(terms.spellings())
        };
        let (recognizer, rules) = (
            alike().find_map(|one| one.1.upgrade()),
            alike().filter_map(|one| one.2.upgrade()).find(is_same),
        );
        let recognizer = recognizer.map_or_else(|| Recognizer::load(backend).map(Arc::new), Ok)?;
        let rules = rules.map_or_else(|| Rules::load(kinds, terms, backend).map(Arc::new), Ok)?;
        let entry = (backend.into(), Arc::downgrade(&recognizer), Arc::downgrade(&rules));
        loaded.retain(|one| !one.2.ptr_eq(&entry.2));
        loaded.push(entry);
        Ok((Models { recognizer, rules }, passed_over.iter().map(ToString::to_string).collect()))
    }
}
