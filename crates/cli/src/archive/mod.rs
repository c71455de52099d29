//! Many recordings in one command, on all cores.

mod ledger;
mod listing;
mod shard;

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use self::listing::Recording;
pub use self::listing::{Listing, is_archive};
use self::shard::Shard;
use crate::anonymize::Arguments;
use crate::anonymize::casting::Place;
use crate::anonymize::report::{self, Entry};
use crate::anonymize::treatment::{Job, Treatment};
use crate::progress::Progress;
use crate::read::Input;
use crate::segments::Span;
use crate::write::Draft;

const SOME_WERE_SKIPPED: u8 = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Archives")]
pub struct ArchiveOptions {
    /// How many recordings to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Do only part K of N, counted from 1; the parts may share OUT and run at once
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// For SET/wav.scp, the recordings go to OUT/SET<SUFFIX>/wav [default: _anon]
    #[arg(long, allow_hyphen_values = true)]
    suffix: Option<String>,
}

impl ArchiveOptions {
    pub fn ensure_unused(&self) -> Result<()> {
        let is_unused = self.shard.is_none() && self.suffix.is_none();
        ensure!(
            is_unused,
            "--shard and --suffix are for archives, and IN is not a folder or a wav.scp"
        );
        Ok(())
    }
}

struct Run<'a> {
    treatment: &'a Treatment<'a>,
    /// Where the outputs go.
    folder: &'a Path,
    needs_hashes: bool,
    has_picture: AtomicBool,
}

pub fn run(arguments: &Arguments, treatment: &Treatment) -> Result<ExitCode> {
    let ArchiveOptions { jobs, shard, suffix } = &arguments.archive;
    let Listing { folder, recordings } = Listing::of(
        &arguments.input,
        &arguments.output,
        suffix.as_deref(),
        treatment.options.format,
    )?;
    let segments = treatment.segments()?;
    let ledger = ledger::entry(treatment, &segments);
    let spans = segments.of_each(recordings.iter().map(|one| one.name.as_path()))?;
    ledger::open(&folder, &ledger)?;
    let report = arguments.start_report()?;
    if let Some(report) = &report {
        let mut originals = recordings.iter().filter_map(|one| one.path.metadata().ok());
        originals.try_for_each(|original| report.ensure_spares(&original))?;
    }
    let is_ours = |(one, _): &(&Recording, _)| shard.is_none_or(|shard| shard.holds(&one.name));
    let work: Vec<_> = recordings.iter().zip(&spans).filter(is_ours).collect();

    let run = Run {
        treatment,
        folder: &folder,
        needs_hashes: report.is_some(),
        has_picture: false.into(),
    };
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let outcomes = run.all(&work, jobs);
    report::announce(
        treatment,
        work.iter().flat_map(|(_, spans)| *spans),
        run.has_picture.into_inner(),
    );
    let skipped = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    if let Some(report) = report {
        let entries = work.iter().zip(outcomes).map(|((one, spans), outcome)| Entry {
            input: &one.name,
            output: &one.output,
            spans,
            outcome,
        });
        report::write(report, treatment, entries)?;
    }
    if skipped == 0 {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("speech-privacy: skipped {skipped} of {} files", work.len());
    Ok(SOME_WERE_SKIPPED.into())
}

impl Run<'_> {
    fn all(&self, work: &[(&Recording, &Vec<Span>)], jobs: usize) -> Vec<Result<String, String>> {
        let (progress, next, done) =
            (Progress::new("Anonymizing"), AtomicUsize::new(0), AtomicUsize::new(0));
        let outcomes: Vec<_> = work.iter().map(|_| OnceLock::new()).collect();
        let worker = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some((one, spans)) = work.get(index)
            {
                let outcome = self.one(one, spans).map_err(|error| format!("{error:#}"));
                if let Err(cause) = &outcome {
                    progress.say(&format!("skipped {:?}: {cause}", one.name));
                }
                outcomes[index].get_or_init(|| outcome);
                progress
                    .show((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / work.len() as f64);
            }
        };
        thread::scope(|scope| (0..jobs.min(work.len())).for_each(|_| drop(scope.spawn(worker))));
        outcomes.into_iter().map(|outcome| outcome.into_inner().expect("all were taken")).collect()
    }

    /// Gives the output's hash, if that is needed.
    fn one(&self, recording: &Recording, spans: &[Span]) -> Result<String> {
        let Recording { path, name, folder, output, format, fault } = recording;
        if let Some(fault) = fault {
            bail!("{fault}");
        }
        let output = self.folder.join(output);
        let original = path.metadata().with_context(|| format!("cannot read {path:?}"))?;
        // A pipe would never end.
        ensure!(original.is_file(), "{path:?} is not a regular file");
        // Unlike the time of writing, that of a change cannot be set back, as copies and moves do.
        let changed = (original.ctime(), original.ctime_nsec());
        let is_done = output.symlink_metadata().is_ok_and(|made| {
            made.is_file()
                && made.ino() != original.ino()
                && (made.mtime(), made.mtime_nsec()) >= changed
        });
        if !is_done {
            let input = &Input::open(path)?;
            let parent = output.parent().unwrap_or(self.folder);
            fs::create_dir_all(parent).with_context(|| format!("cannot write {parent:?}"))?;
            let draft = Draft::start(&output)?;
            draft.ensure_spares(input.origin())?;
            let job = Job {
                input,
                place: Place { file: name, folder },
                spans,
                format: *format,
                shows_progress: false,
            };
            self.has_picture.fetch_or(self.treatment.apply(&job, &draft)?, Ordering::Relaxed);
            draft.publish()?;
        }
        let hash = self.needs_hashes.then(|| report::sha256_of(&File::open(&output)?));
        Ok(hash.transpose().with_context(|| format!("cannot read {output:?}"))?.unwrap_or_default())
    }
}
