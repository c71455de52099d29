//! One recording's result in an archive: its name, whether it is there, and making it.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use speech_privacy_media::{Draft, Input, Transcoder};

use super::ledger::{Ledger, Record};
use super::listing::Recording;
use super::migration;
use crate::job::{Job, Observer};
use crate::processor::Processor;
use crate::report::{Outcome, sha256_of};
use crate::span::Span;

/// 80 bits, so that no two of a billion recordings are likely to share a name.
const NAME_DIGITS: usize = 20;

pub struct Results<'a> {
    pub processor: &'a Processor,
    pub folder: PathBuf,
    pub ledger: &'a Ledger,
    pub observer: &'a dyn Observer,
    /// Only a report needs a finished recording to be heard again.
    pub has_report: bool,
}

fn hash_of(path: &Path) -> Result<String> {
    File::open(path)
        .and_then(|file| sha256_of(&file))
        .with_context(|| format!("cannot read {path:?}"))
}

impl Results<'_> {
    /// Makes it, unless it is there.
    pub fn of(&self, recording: &Recording) -> Result<Outcome> {
        let Recording { path, channel, name, folder, format, fault, .. } = recording;
        if let Some(fault) = fault {
            bail!("{fault}");
        }
        let source = path.canonicalize().with_context(|| format!("cannot read {path:?}"))?;
        // A pipe would never end.
        ensure!(source.is_file(), "{path:?} is not a regular file");
        let input_sha256 = hash_of(path)?;
        let output = self.name(recording, &input_sha256);
        let mut record = Record {
            input: name.to_string_lossy().into(),
            source: source.to_string_lossy().into(),
            channel: channel.map(|index| index + 1),
            input_sha256,
            output: output.to_string_lossy().into(),
            output_sha256: String::new(),
            model_sha256: self.processor.session().model_sha256().map(String::from),
        };
        let media = Transcoder { input: &Input::open(path)?, channel: *channel, format: *format };
        let job = Job { media, name, folder, observer: &() };
        let mut spans = self.processor.analyze_with(&job, |analyzer| !analyzer.listens())?;
        let destination = self.folder.join(&output);
        let is_finished = self.is_finished(&job, &spans, &destination, &mut record)?;
        if !is_finished || self.has_report {
            spans = self.processor.analyze(&job)?;
        }
        let has_picture = !is_finished && self.make(&job, &spans, &destination, &mut record)?;
        let (output, output_sha256) = (Some(output), Some(record.output_sha256));
        Ok(Outcome { input: name.clone(), output, output_sha256, error: None, spans, has_picture })
    }

    /// A hash of the path alone would give a telephone number away to whoever tries them all.
    fn name(&self, recording: &Recording, input_sha256: &str) -> PathBuf {
        if self.ledger.settings.keeps_names() {
            return recording.output.clone();
        }
        let hash = Sha256::new()
            .chain_update(
                self.processor.session().key().map(|key| key.derive(b"names")).unwrap_or_default(),
            )
            .chain_update(input_sha256)
            .chain_update(recording.name.as_os_str().as_bytes());
        let extension = recording.output.extension().unwrap_or_default().to_ascii_lowercase();
        Path::new(&format!("{:x}", hash.finalize())[..NAME_DIGITS]).with_extension(extension)
    }

    /// Fails if what is at `destination` must not be replaced. Fills in the hash of what is there.
    fn is_finished(
        &self,
        job: &Job,
        spans: &[Span],
        destination: &Path,
        record: &mut Record,
    ) -> Result<bool> {
        let Some(made) = destination.symlink_metadata().ok().filter(|made| made.is_file()) else {
            return Ok(false);
        };
        record.output_sha256 = hash_of(destination)?;
        let (settings, earlier) = (&self.ledger.settings, self.ledger.records(&record.output));
        if let Some(known) = earlier.iter().rfind(|one| one.output_sha256 == record.output_sha256) {
            let has_same_input = known.input_sha256 == record.input_sha256;
            ensure!(
                has_same_input || known.source == record.source,
                "{destination:?} is the result of {:?}; move it away, or use a new folder",
                known.source
            );
            return Ok(has_same_input
                && (known.channel, &known.model_sha256) == (record.channel, &record.model_sha256));
        }
        // Spans were not always applied rightly in the time of format 1.
        let is_adopted = settings.is_migrated()
            && earlier.is_empty()
            && settings.model() == record.model_sha256.as_deref()
            && record.output_sha256 != record.input_sha256
            && spans.is_empty()
            && migration::is_finished(job.media, destination, &made);
        if is_adopted {
            self.ledger.add(record)?;
        }
        Ok(is_adopted)
    }

    /// Says whether it has a picture.
    fn make(
        &self,
        job: &Job,
        spans: &[Span],
        destination: &Path,
        record: &mut Record,
    ) -> Result<bool> {
        let parent = destination.parent().unwrap_or(&self.folder);
        fs::create_dir_all(parent).with_context(|| format!("cannot write {parent:?}"))?;
        let draft = Draft::start(destination)?;
        draft.ensure_spares(job.media.input.origin())?;
        let has_picture = self.processor.edit(job, spans, &draft)?;
        record.output_sha256 = sha256_of(draft.file()).with_context(|| draft.failure())?;
        self.ledger.add(record)?;
        draft.publish()?;
        // It may be all that is left of an earlier recording, so it is not removed.
        let has_changed = |earlier: &Record| earlier.input_sha256 != record.input_sha256;
        if let Some(earlier) = self.ledger.earlier_output(&record.source)
            && self.ledger.records(earlier).iter().all(has_changed)
            && earlier != record.output
            && self.folder.join(earlier).exists()
        {
            let name = job.name;
            self.observer
                .notice(&format!("{name:?} has changed, and its earlier result {earlier} stays"));
        }
        Ok(has_picture)
    }
}
