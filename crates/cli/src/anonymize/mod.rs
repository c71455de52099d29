//! `speech-privacy anonymize`.

mod arguments;

use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use speech_privacy_anonymizer::{Method, Settings};
use speech_privacy_media::Draft;
use speech_privacy_neural::STUDIO;
use speech_privacy_recording::{
    Action, Archive, ArchiveOptions, Detector, Listing, Outcome, Processor, SegmentList,
    anonymize_file, is_archive,
};

pub use self::arguments::Arguments;
use self::arguments::{ArchiveArguments, DetectionArguments, Voices};
use crate::detection::{Loader, MUST_LISTEN, SpeakerCount, Wanted};
use crate::terminal::{Progress, say, say_passed_over};

const SOME_WERE_SKIPPED: u8 = 3;
const LIVE_MODEL: &str =
    "used the live model, which hides less than model=studio and knows only English";

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { input, output, format, encoding, report, .. } = arguments;
    let ArchiveArguments { jobs, shard, suffix, keep_names, ledger } = &arguments.archive;
    let mut processor = Processor::new(arguments.options()?)?;
    say_passed_over(processor.session().passed_over());
    let voices: Vec<_> = processor.session().voices().map(String::from).collect();
    let list = arguments.segments.as_ref().map(|path| SegmentList::read(path, *encoding, &voices));
    let list = list.transpose()?.unwrap_or_default();
    let detector = detector(arguments, &processor, &list)?;
    let (redacts, progress) = (detector.redaction.is_some(), Progress::new());
    if redacts || detector.speakers.is_some() {
        processor.analyzers.push(Box::new(detector));
    }
    let (report, outcomes) = if is_archive(input) {
        let listing = Listing::of(input, output, suffix.as_deref(), *format, *encoding)?;
        let names = listing.recordings.iter().map(|one| one.name.as_path());
        processor.analyzers.push(Box::new(list.for_archive(names)?));
        let (ledger, report) = (ledger.as_deref(), report.as_deref());
        let options = ArchiveOptions { keeps_names: *keep_names, ledger, report };
        let archive = Archive::open(listing, &options, &mut processor, &progress)?;
        let report =
            start_report(arguments, archive.listing.recordings.iter().map(|one| &one.path))?;
        (report, archive.run(&processor, *shard, *jobs, &progress))
    } else {
        ensure!(
            shard.is_none() && suffix.is_none() && ledger.is_none() && !keep_names,
            "--shard, --suffix, --keep-names and --ledger are for archives, and IN is not a folder or a wav.scp"
        );
        processor.analyzers.push(Box::new(list.for_file(input)?));
        let draft = start_report(arguments, [])?;
        (draft, vec![anonymize_file(&processor, input, output, report.is_some(), &progress)?])
    };
    drop(progress);
    announce(arguments, &processor.options().settings, &outcomes);
    if redacts {
        let spans = outcomes.iter().flat_map(|one| &one.spans);
        let count = spans.filter(|span| span.action == Action::Mute).count();
        say(format!("spans muted in this run: {count}; {MUST_LISTEN}"));
    }
    if let Some(report) = report {
        report.publish_lines(outcomes.iter().map(|outcome| outcome.report(&processor)))?;
    }
    let skipped = outcomes.iter().filter(|outcome| outcome.error.is_some()).count();
    if skipped == 0 {
        return Ok(ExitCode::SUCCESS);
    }
    say(format!("skipped {skipped} of {} files", outcomes.len()));
    Ok(SOME_WERE_SKIPPED.into())
}

fn detector(arguments: &Arguments, processor: &Processor, list: &SegmentList) -> Result<Detector> {
    let DetectionArguments { redact, redact_words, transcript, speakers, .. } =
        &arguments.detection;
    let mut loader = Loader::new(&processor.options().settings);
    let speakers = loader.speakers(speakers.unwrap_or(SpeakerCount::None))?;
    ensure!(
        speakers.is_none() || list.only_mutes(),
        "--speakers would overrule the voices in --segments; edit the list from `speech-privacy scan`"
    );
    let transcript = transcript.as_ref().map(|path| (path, arguments.encoding, &*arguments.input));
    let wanted =
        Wanted { kinds: redact.unwrap_or_default(), terms: redact_words.as_deref(), transcript };
    Ok(Detector { redaction: loader.redaction(wanted)?, speakers })
}

/// It is started before the work, so that a bad place for it is named at once.
fn start_report<'a>(
    arguments: &'a Arguments,
    originals: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Option<Draft>> {
    let Arguments { input, output, key_file, segments, report, .. } = arguments;
    let Some(report) = report else { return Ok(None) };
    ensure!(path::absolute(report)? != path::absolute(output)?, "--report and OUT are the same");
    let inputs = originals.into_iter().chain([input]).chain(key_file).chain(segments);
    let inputs =
        inputs.chain(&arguments.detection.redact_words).chain(&arguments.detection.transcript);
    let draft = Draft::start(report)?;
    draft.ensure_spares_all(inputs.map(PathBuf::as_path))?;
    Ok(Some(draft))
}

/// Says what the output still holds of the people in it.
fn announce(arguments: &Arguments, settings: &Settings, outcomes: &[Outcome]) {
    let method = settings.method;
    if arguments.leaves_model_open() && method == Method::Vae {
        say(match (&settings.model, STUDIO.check_sizes()) {
            (Some(_), _) => "used model=studio, the best that is installed".into(),
            (None, Ok(())) => LIVE_MODEL.into(),
            (None, Err(_)) => format!("{LIVE_MODEL}; run `speech-privacy models get studio`"),
        });
    }
    if arguments.method.is_none() && method == Method::Pitch {
        say("these options chose --method pitch, which does not hide identity");
    }
    if arguments.method == Some(Voices::Kept) {
        say("--method none keeps the ORIGINAL voices: everyone can be recognized");
    }
    for channel in &arguments.kept_channels {
        say(format!(
            "channel {channel} keeps its original sound, with any voice that echoes in it"
        ));
    }
    let kept =
        outcomes.iter().flat_map(|one| &one.spans).filter(|span| span.action == Action::Keep);
    if let Some(seconds) = kept.map(|span| span.end - span.start).reduce(|sum, more| sum + more) {
        say(format!(
            "the original sound is kept in the {seconds:.1} s that the segments mark keep"
        ));
    }
    if outcomes.iter().any(|outcome| outcome.has_picture) {
        say("the picture is not anonymized: faces, places and writing remain");
    }
}
