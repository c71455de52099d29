//! `speech-privacy check`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use speech_privacy_anonymizer::Settings;
use speech_privacy_media::Draft;
use speech_privacy_recording::text::Encoding;
use speech_privacy_recording::{Checker, Listing, Observer, Pair, Verdict, is_archive, page};
use speech_privacy_redact::Kinds;

use crate::choice::encoding;
use crate::detection::{ALL_KINDS, Loader, Wanted};
use crate::terminal::Progress;

const FAILED: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// The original: a recording or video, a folder of them, or a Kaldi wav.scp
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// What is to be published: a file, or the folder of an archive
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// What must not be heard: numbers, names, both, or none to hear no words
    #[arg(long, value_name = "KINDS", default_value_t = ALL_KINDS)]
    redact: Kinds,
    /// Nor these words and phrases, one to a line
    #[arg(long, value_name = "FILE")]
    redact_words: Option<PathBuf>,
    /// List ORIGINAL sound, but let it pass, as after keep or --method none
    #[arg(long)]
    allow_original: bool,
    /// Draw the findings on a timeline that plays them
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The archive's ledger [default: OUT.ledger.jsonl, or else files are paired by name]
    #[arg(long, value_name = "FILE", help_heading = "Archives")]
    ledger: Option<PathBuf>,
    /// As it was given to anonymize [default: _anon]
    #[arg(long, allow_hyphen_values = true, help_heading = "Archives")]
    suffix: Option<String>,
    /// Such as windows-1252, for a wav.scp that is not UTF-8 and has no byte order mark
    #[arg(long, value_parser = encoding, help_heading = "Archives")]
    encoding: Option<&'static Encoding>,
}

impl Arguments {
    fn pairs(&self) -> Result<Vec<Pair>> {
        let Self { input, output, ledger, suffix, encoding, .. } = self;
        let pairs = Listing::of(input, output, suffix.as_deref(), None, *encoding)?
            .pairs(ledger.as_deref())?;
        ensure!(
            pairs.iter().any(|pair| pair.input.is_some() && pair.output.is_some()),
            "{output:?} holds no result of {input:?}; if its ledger is elsewhere, give --ledger"
        );
        Ok(pairs)
    }

    /// What was looked for.
    fn scope(&self) -> String {
        let Kinds { numbers, names } = self.redact;
        let words = [
            (numbers, "numbers, "),
            (names, "names, "),
            (self.redact_words.is_some(), "listed words, "),
        ];
        let words: String = words.iter().filter(|one| one.0).map(|one| one.1).collect();
        format!(
            "It looked for {words}the original waveform, tags, other streams and missing length."
        )
    }
}

fn print(verdict: &Verdict) -> io::Result<()> {
    verdict.faults.iter().try_for_each(|fault| {
        writeln!(
            io::stdout(),
            "{}\t{:?}\t{fault}",
            if fault.fails() { "fault" } else { "note" },
            verdict.path
        )
    })
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { input, output, redact_words, html, ledger, .. } = arguments;
    let pairs = is_archive(input).then(|| arguments.pairs()).transpose()?;
    let draft = html.as_deref().map(Draft::start).transpose()?;
    let members = pairs
        .iter()
        .flatten()
        .flat_map(|pair| pair.input.iter().map(|one| &one.0).chain(&pair.output));
    let inputs = [input, output].into_iter().chain(redact_words).chain(ledger).chain(members);
    draft
        .as_ref()
        .map(|draft| draft.ensure_spares_all(inputs.map(PathBuf::as_path)))
        .transpose()?;
    let wanted =
        Wanted { kinds: arguments.redact, terms: redact_words.as_deref(), transcript: None };
    let redaction = Loader::new(&Settings::default()).redaction(wanted)?;
    let (checker, progress) =
        (Checker { redaction, allows_original: arguments.allow_original }, Progress::new());
    let verdicts = match &pairs {
        None => vec![checker.check(input, None, output, &progress)?],
        Some(pairs) => {
            let check = |(done, pair)| {
                progress.progress("Checking", done as f64 / pairs.len() as f64);
                checker.check_pair(pair)
            };
            pairs.iter().enumerate().map(check).collect()
        }
    };
    drop(progress);
    verdicts.iter().try_for_each(print)?;
    let (passes, scope) = (verdicts.iter().all(Verdict::passes), arguments.scope());
    if let Some((draft, place)) = draft.zip(html.as_ref()) {
        draft.publish_lines([page(&verdicts, &scope, place)?])?;
    }
    let result = if passes { "passed" } else { "failed" };
    writeln!(io::stdout(), "The check {result}. {scope} A person must still listen.")?;
    Ok(if passes { ExitCode::SUCCESS } else { FAILED.into() })
}
