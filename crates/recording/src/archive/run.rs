//! Opening an archive's output, and working through its recordings.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, ensure};

use super::ledger::Ledger;
use super::listing::{Listing, Recording, resolved};
use super::results::Results;
use super::settings::Settings;
use super::shard::Shard;
use crate::job::Observer;
use crate::processor::Processor;
use crate::report::Outcome;

#[derive(Default)]
pub struct ArchiveOptions<'a> {
    pub keeps_names: bool,
    /// Otherwise it lies beside the output.
    pub ledger: Option<&'a Path>,
    /// Where the caller will write one.
    pub report: Option<&'a Path>,
}

pub struct Archive {
    pub listing: Listing,
    ledger: Ledger,
    has_report: bool,
}

/// Also fails if it, or a report, would put the originals' names where they do not belong.
fn ledger_path(listing: &Listing, options: &ArchiveOptions, keeps_names: bool) -> Result<PathBuf> {
    let (path, folder) = (
        options.ledger.map_or_else(|| listing.usual_ledger(), resolved)?,
        resolved(&listing.folder())?,
    );
    ensure!(!path.starts_with(&folder), "the ledger names the originals, so it cannot be in OUT");
    if let Some(report) = options.report.map(resolved).transpose()? {
        ensure!(report != path, "--report and the ledger are the same");
        ensure!(
            keeps_names || !report.starts_with(&folder),
            "the report names the originals, so it cannot be in OUT"
        );
    }
    Ok(path)
}

impl Archive {
    /// Begins or resumes it. `processor` gets the defaults that the archive was begun with.
    pub fn open(
        mut listing: Listing,
        options: &ArchiveOptions,
        processor: &mut Processor,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let wanted = Settings::new(processor, options.keeps_names || listing.set.is_some());
        let path = ledger_path(&listing, options, wanted.keeps_names())?;
        let ledger = Ledger::open(&path, &listing.folder(), &wanted, processor.options())?;
        ledger.settings.resume(&wanted, processor, observer)?;
        if ledger.settings.keeps_names() {
            listing.mark_collisions();
        }
        Ok(Self { listing, ledger, has_report: options.report.is_some() })
    }

    /// Makes the results that are not there, `jobs` at once. A recording that fails is skipped.
    pub fn run(
        &self,
        processor: &Processor,
        shard: Option<Shard>,
        jobs: Option<NonZeroUsize>,
        observer: &dyn Observer,
    ) -> Vec<Outcome> {
        let is_ours = |one: &&Recording| shard.is_none_or(|shard| shard.holds(&one.name));
        let work = self.listing.recordings.iter().filter(is_ours);
        let work: Vec<_> = work.map(|one| (one, OnceLock::new())).collect();
        let (folder, ledger, has_report) = (self.listing.folder(), &self.ledger, self.has_report);
        let results = Results { processor, folder, ledger, observer, has_report };
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let worker = || {
            while let Some((one, outcome)) = work.get(next.fetch_add(1, Ordering::Relaxed)) {
                outcome.get_or_init(|| {
                    results.of(one).unwrap_or_else(|error| {
                        observer.notice(&format!("skipped {:?}: {error:#}", one.name));
                        let error = Some(format!("{error:#}"));
                        Outcome { input: one.name.clone(), error, ..Outcome::default() }
                    })
                });
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                observer.progress("Anonymizing", done as f64 / work.len() as f64);
            }
        };
        let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
        observer.progress("Anonymizing", 0.0);
        thread::scope(|scope| (0..jobs.min(work.len())).for_each(|_| drop(scope.spawn(worker))));
        work.into_iter().map(|(_, outcome)| outcome.into_inner().expect("all were taken")).collect()
    }
}
