//! `speech-privacy scan`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use speech_privacy_anonymizer::Settings;
use speech_privacy_media::{Draft, Format, Input, Transcoder, is_standard};
use speech_privacy_recording::text::Encoding;
use speech_privacy_recording::{Detector, Job, is_archive};
use speech_privacy_redact::Kinds;

use crate::choice::encoding;
use crate::detection::{ALL_KINDS, Loader, MUST_LISTEN, SpeakerCount, Wanted};
use crate::terminal::{Progress, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording or video, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The list to write [default: standard output]
    #[arg(value_name = "LIST")]
    output: Option<PathBuf>,
    /// What to mark as mute: numbers, names, both, or none
    #[arg(long, value_name = "KINDS", default_value_t = ALL_KINDS)]
    redact: Kinds,
    /// Also mark these words and phrases, one to a line, however they are spelled
    #[arg(long, value_name = "FILE")]
    redact_words: Option<PathBuf>,
    /// Take the words from Whisper's or WhisperX's JSON, or CTM, and do not recognize them
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// Such as windows-1252, for a transcript that is not UTF-8 and has no byte order mark
    #[arg(long, value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// How many talkers there are: auto, a number, or none to mark no turns
    #[arg(long, value_name = "N", default_value = "auto")]
    speakers: SpeakerCount,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { input: path, output, redact_words, transcript, encoding, .. } = arguments;
    ensure!(!is_archive(path), "scan takes one recording, and IN is an archive");
    let draft =
        output.as_deref().filter(|path| !is_standard(path)).map(Draft::start).transpose()?;
    let inputs = || [path].into_iter().chain(redact_words).chain(transcript).map(PathBuf::as_path);
    draft.iter().try_for_each(|draft| draft.ensure_spares_all(inputs()))?;
    let (input, mut loader) = (&Input::open(path)?, Loader::new(&Settings::default()));
    let transcript = transcript.as_ref().map(|transcript| (transcript, *encoding, path.as_path()));
    let wanted = Wanted { kinds: arguments.redact, terms: redact_words.as_deref(), transcript };
    let detector = Detector {
        redaction: loader.redaction(wanted)?,
        speakers: loader.speakers(arguments.speakers)?,
    };
    let media =
        Transcoder { input, channel: None, format: Format::of(path).unwrap_or(Format::Wav) };
    let labels = detector.labels(&Job {
        media,
        name: path,
        folder: Path::new(""),
        observer: &Progress::new(),
    })?;
    if labels.is_empty() {
        say("nothing was found");
    }
    if detector.redaction.is_some() {
        say(MUST_LISTEN);
    }
    match draft {
        Some(draft) => draft.publish_lines(labels),
        None => Ok(labels.iter().try_for_each(|label| writeln!(io::stdout(), "{label}"))?),
    }
}
