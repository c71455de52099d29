//! The arguments, and those that do not go together.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValue, TypedValueParser};
use speech_privacy_anonymizer::setting::Choices;
use speech_privacy_anonymizer::{Method, Prosody, Settings};
use speech_privacy_media::Format;
use speech_privacy_neural::STUDIO;
use speech_privacy_recording::text::Encoding;
use speech_privacy_recording::{MeanPitch, Options, Shard, VoicePer};
use speech_privacy_redact::{FILLS, Fill, Kinds};

use crate::choice::{described, encoding, one_of};
use crate::detection::SpeakerCount;
use crate::settings::{self, Property};

/// Delay does not matter in a file, and a larger batch saves no more CPU.
const BATCH: u32 = 8;

const MEAN_PITCH: Choices<MeanPitch> = &[
    (MeanPitch::Running, "running", "Follow it as the recording goes, as in a live pipeline"),
    (MeanPitch::Whole, "whole", "Measure it over the whole recording first; for a single speaker"),
];
const VOICE_PER: Choices<VoicePer> = &[
    (VoicePer::File, "file", "By the file's path in the archive"),
    (VoicePer::Folder, "folder", "By the path of the folder that holds the file"),
    (VoicePer::All, "all", "One voice"),
];

fn format() -> impl TypedValueParser<Value = Format> {
    one_of(
        Format::ALL
            .map(|(format, names)| (PossibleValue::new(names[0]).aliases(&names[1..]), format)),
    )
}

/// Only recordings may keep their voices, so the anonymizer knows no such method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voices {
    Kept,
    Changed(Method),
}

fn voices() -> impl TypedValueParser<Value = Voices> {
    let none = PossibleValue::new("none").help("Keep the ORIGINAL voices, and only mute");
    let methods = settings::methods().map(|(name, method)| (name, Voices::Changed(method)));
    one_of(methods.chain([(none, Voices::Kept)]))
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording or video, - for standard input, a folder of them, or a Kaldi wav.scp
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write, - for standard output, or the folder for an archive
    #[arg(value_name = "OUT")]
    pub output: PathBuf,
    /// How to change the voice [default: the best model that is installed, unless a key or an option needs another]
    #[arg(long, value_parser = voices())]
    pub method: Option<Voices>,
    /// Set a property of the method's element, such as model=studio; may be repeated
    #[arg(long = "set", value_name = "PROPERTY=VALUE")]
    properties: Vec<Property>,
    /// What to write [default: by OUT's extension; in an archive, by each file's]
    #[arg(long, value_parser = format(), ignore_case = true)]
    pub format: Option<Format>,
    /// Where the pitch method gets the speaker's mean pitch [default: running]
    #[arg(long, value_parser = one_of(described(MEAN_PITCH)), value_name = "MODE")]
    mean_pitch: Option<MeanPitch>,
    /// A secret that always gives the same pseudo-voices
    #[arg(long, value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// What shares a pseudo-voice; needs --key-file [default: all]
    #[arg(long, value_parser = one_of(described(VOICE_PER)), value_name = "WHAT")]
    voice_per: Option<VoicePer>,
    /// RTTM or a table that gives spans a voice, mute or keep; the rest is anonymized
    #[arg(long, value_name = "FILE")]
    pub segments: Option<PathBuf>,
    /// Such as windows-1252, for segments, a transcript or a wav.scp that are not UTF-8 and have no byte order mark
    #[arg(long, value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// Leave this channel's ORIGINAL voice in the output; the first is 1; may be repeated
    #[arg(long = "keep-channel", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    pub kept_channels: Vec<u32>,
    /// Write a JSON line for each recording: settings, hashes, and what was kept
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub detection: DetectionArguments,
    #[command(flatten)]
    pub archive: ArchiveArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Names, numbers and talkers")]
pub struct DetectionArguments {
    /// Mute these in English speech: numbers, names, or numbers,names
    #[arg(long, value_name = "KINDS")]
    pub redact: Option<Kinds>,
    /// Mute these words and phrases, one to a line, however they are spelled
    #[arg(long, value_name = "FILE")]
    pub redact_words: Option<PathBuf>,
    /// What takes the place of every mute [default: silence]
    #[arg(long, value_parser = one_of(described(FILLS)), value_name = "SOUND")]
    redact_with: Option<Fill>,
    /// Take the words from Whisper's or WhisperX's JSON, or CTM, and do not recognize them
    #[arg(long, value_name = "FILE")]
    pub transcript: Option<PathBuf>,
    /// Give each talker on a mixed track a voice: auto, or how many there are
    #[arg(long, value_name = "N")]
    pub speakers: Option<SpeakerCount>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Archives")]
pub struct ArchiveArguments {
    /// How many recordings to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Do only part K of N, counted from 1; the parts may share OUT and run at once
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// For SET/wav.scp, the recordings go to OUT/SET<SUFFIX>/wav [default: _anon]
    #[arg(long, allow_hyphen_values = true)]
    pub suffix: Option<String>,
    /// Give the results their originals' names and folders, which may name people
    #[arg(long)]
    pub keep_names: bool,
    /// The private table of names, hashes and settings [default: OUT.ledger.jsonl]
    #[arg(long, value_name = "FILE")]
    pub ledger: Option<PathBuf>,
}

fn suits_studio(settings: &Settings) -> bool {
    let usual = Settings::of(Method::Vae);
    let is_plain = settings.vocoder == usual.vocoder && settings.prosody != Prosody::Keep;
    // A key keeps its voice, whatever is installed.
    let is_keyed = settings.voice_key.is_some() || settings.voice_key_file.is_some();
    settings.method == Method::Vae && is_plain && !is_keyed
}

impl Arguments {
    pub fn options(&self) -> Result<Options> {
        let Self { format, mean_pitch, voice_per, .. } = *self;
        let (fill, keeps_voices) =
            (self.detection.redact_with.unwrap_or_default(), self.method == Some(Voices::Kept));
        let method = match (self.method, mean_pitch) {
            (Some(Voices::Changed(Method::Pitch)), _) => Method::Pitch,
            (Some(_), Some(_)) => bail!("--mean-pitch is only for --method pitch"),
            (Some(Voices::Changed(method)), _) => method,
            (Some(Voices::Kept), _) => {
                self.ensure_only_mutes()?;
                // It loads no model, and hears nothing.
                Method::Pitch
            }
            (None, Some(_)) => Method::Pitch,
            (None, None) => settings::implied_method(&self.properties),
        };
        let chosen: Vec<_> = self.properties.iter().map(|one| one.name.clone()).collect();
        let mut usual = Settings::of(method);
        if method == Method::Pitch {
            let is_keyed = self.key_file.is_some() || voice_per.is_some();
            ensure!(!is_keyed, "--method pitch has no voices for a key to choose");
            let tells_apart = !matches!(self.detection.speakers, None | Some(SpeakerCount::None));
            ensure!(!tells_apart, "--speakers needs a method with voices: vae or gan");
        } else {
            (usual.batch, usual.voice_key_file) = (BATCH, self.key_file.clone());
        }
        let is_voice = |name: &String| ["voice", "voice-key", "voice-key-file"].contains(&&**name);
        ensure!(
            self.key_file.is_none() || !chosen.iter().any(is_voice),
            "--key-file chooses the voice, so set no other voice or key"
        );
        let (mut settings, kept_channels) =
            (settings::with(usual, &self.properties)?, self.kept_channels.clone());
        if self.leaves_model_open() && suits_studio(&settings) && STUDIO.check_sizes().is_ok() {
            settings.model = Some(STUDIO.name.into());
        }
        Ok(Options {
            settings,
            chosen,
            format,
            mean_pitch,
            voice_per,
            kept_channels,
            keeps_voices,
            fill,
        })
    }

    /// Whether it names neither a method nor a model.
    pub fn leaves_model_open(&self) -> bool {
        self.method.is_none() && !self.properties.iter().any(|one| one.name == "model")
    }

    fn ensure_only_mutes(&self) -> Result<()> {
        let DetectionArguments { redact, redact_words, .. } = &self.detection;
        ensure!(
            redact.is_some_and(Kinds::any) || redact_words.is_some() || self.segments.is_some(),
            "--method none changes nothing without --redact, --redact-words or --segments"
        );
        ensure!(
            self.properties.is_empty() && self.key_file.is_none() && self.kept_channels.is_empty(),
            "--method none keeps every voice, and takes no --set, --key-file or --keep-channel"
        );
        Ok(())
    }
}
