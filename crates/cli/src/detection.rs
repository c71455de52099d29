//! The options that say what to listen for.

use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use speech_privacy_anonymizer::Settings;
use speech_privacy_infer::Backend;
use speech_privacy_recording::text::Encoding;
use speech_privacy_recording::{Redaction, Speakers, Transcript, WordSource, is_archive};
use speech_privacy_redact::{Diarizer, Kinds, Recognizer, Rules, Segmenter, Terms};

use crate::terminal::say_passed_over;

pub const MUST_LISTEN: &str = "names and numbers can be missed, so a person must still listen";
pub const ALL_KINDS: Kinds = Kinds { numbers: true, names: true };

#[derive(Clone, Copy)]
pub enum SpeakerCount {
    None,
    Auto,
    Exactly(usize),
}

impl FromStr for SpeakerCount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let count = text.parse::<NonZeroU8>().map(|count| usize::from(count.get()));
        match (text, count) {
            ("none", _) => Ok(Self::None),
            ("auto", _) => Ok(Self::Auto),
            (_, Ok(count @ ..=Diarizer::MOST_SPEAKERS)) => Ok(Self::Exactly(count)),
            _ => {
                Err(format!("write auto, none, or a number from 1 to {}", Diarizer::MOST_SPEAKERS))
            }
        }
    }
}

/// Looks for ONNX Runtime only when a model is loaded, and then once.
pub struct Loader {
    settings: Settings,
    backend: Option<Backend>,
}

/// What the user asked to be found.
pub struct Wanted<'a> {
    pub kinds: Kinds,
    pub terms: Option<&'a Path>,
    /// With its encoding, and the recording that it is for.
    pub transcript: Option<(&'a PathBuf, Option<&'static Encoding>, &'a Path)>,
}

impl Loader {
    pub fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone(), backend: None }
    }

    fn backend(&mut self) -> Result<Backend> {
        if let Some(backend) = self.backend {
            return Ok(backend);
        }
        let (Settings { backend, onnxruntime_path, .. }, mut passed_over) =
            (&self.settings, Vec::new());
        let backend = backend.resolve(onnxruntime_path.as_deref(), &mut passed_over)?;
        say_passed_over(&passed_over);
        Ok(*self.backend.insert(backend))
    }

    pub fn redaction(
        &mut self,
        Wanted { kinds, terms, transcript }: Wanted,
    ) -> Result<Option<Redaction>> {
        if !kinds.any() && terms.is_none() {
            ensure!(transcript.is_none(), "--transcript needs --redact or --redact-words");
            return Ok(None);
        }
        let terms = terms.map(Terms::read).transpose()?.unwrap_or_default();
        let source = match transcript {
            Some((path, encoding, recording)) => {
                ensure!(
                    !is_archive(recording),
                    "--transcript is for one recording, and IN is an archive"
                );
                let transcript = Transcript::read(path, encoding, recording)?;
                ensure!(
                    !(transcript.is_foreign() && kinds.any()),
                    "the transcript is not English, and only there can names and numbers be found; \
                     use --redact none with --redact-words"
                );
                WordSource::Transcript(transcript)
            }
            None => WordSource::Recognizer(Arc::new(Recognizer::load(self.backend()?)?)),
        };
        Ok(Some(Redaction { rules: Arc::new(Rules::load(kinds, terms, self.backend()?)?), source }))
    }

    pub fn speakers(&mut self, count: SpeakerCount) -> Result<Option<Speakers>> {
        let count = match count {
            SpeakerCount::None => return Ok(None),
            SpeakerCount::Auto => None,
            SpeakerCount::Exactly(count) => Some(count),
        };
        Ok(Some(Speakers { segmenter: Arc::new(Segmenter::load(self.backend()?)?), count }))
    }
}
