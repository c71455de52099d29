//! The private file beside an output folder that says how and from what each result was made.
//!
//! It is JSON lines, and only ever grows: a line of settings, and then a record for each result.
//! A folder that was emptied starts again with another line of settings.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use speech_privacy_media::remove_if_abandoned;
use walkdir::WalkDir;

use super::migration;
use super::settings::{FORMAT_VERSION, Settings};
use crate::options::Options;

const LONGEST_LINE: u64 = 1 << 20;
const NOT_OURS: &str = "it holds files that this command did not make, or its ledger is elsewhere; \
    use a new folder, or give --ledger";

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Its path in the archive, or its utterance id.
    pub input: String,
    /// The whole path that it was read from.
    pub source: String,
    /// The only one that was read, counted from 1.
    pub channel: Option<usize>,
    pub input_sha256: String,
    pub output: String,
    pub output_sha256: String,
    pub model_sha256: Option<String>,
}

pub struct Ledger {
    path: PathBuf,
    file: File,
    /// Threads share the file's lock, so they need one of their own.
    writing: Mutex<()>,
    pub settings: Settings,
    /// As they were at the start of this run, by `output`.
    records: HashMap<String, Vec<Record>>,
    /// The latest `output` of each `source`.
    outputs: HashMap<String, String>,
}

/// Keeps other shards out. Some file systems have no locks, and rely on appends being whole.
struct Turn<'a>(&'a File);

impl<'a> Turn<'a> {
    fn take(file: &'a File) -> Self {
        let _ = file.lock();
        Self(file)
    }

    fn append(&self, line: &Value) -> io::Result<()> {
        let (mut file, mut last) = (self.0, [b'\n']);
        if let Some(place) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, place)?;
        }
        // A run that was cut off may have left half a line.
        let start = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{start}{line}\n").as_bytes())
    }

    /// The last settings, and the records under them. A damaged record costs only its work again.
    fn read(&self) -> Result<(Option<Settings>, Vec<Record>)> {
        let (mut reader, mut line) = (BufReader::new(self.0), Vec::new());
        let (mut settings, mut records) = (None, Vec::new());
        while reader.by_ref().take(LONGEST_LINE + 1).read_until(b'\n', &mut line)? > 0 {
            ensure!(line.len() as u64 <= LONGEST_LINE, "a line is over the limit of 1 MiB");
            let value: Value = serde_json::from_slice(&line).unwrap_or_default();
            match value["format_version"].as_u64() {
                Some(FORMAT_VERSION) if value["properties"].is_object() => {
                    (settings, records) = (Some(Settings(value)), Vec::new());
                }
                Some(version) if version > FORMAT_VERSION => bail!("a later release wrote it"),
                _ if settings.is_none() => bail!("it is no ledger, or is damaged"),
                _ => records.extend(serde_json::from_value::<Record>(value)),
            }
            line.clear();
        }
        Ok((settings, records))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Desktops and file systems leave such entries of their own.
pub fn is_incidental(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "lost+found"
}

fn is_empty(folder: &Path) -> io::Result<bool> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        entries => Ok(entries?.flatten().all(|entry| is_incidental(&entry.file_name()))),
    }
}

impl Ledger {
    /// Makes `folder` ready for a run with `wanted`, which came from `options`.
    pub fn open(path: &Path, folder: &Path, wanted: &Settings, options: &Options) -> Result<Self> {
        let ledger = Self::begin(path, folder, wanted, options)
            .with_context(|| format!("cannot write {folder:?}"))?;
        WalkDir::new(folder)
            .into_iter()
            .flatten()
            .for_each(|entry| remove_if_abandoned(entry.path()));
        Ok(ledger)
    }

    fn begin(path: &Path, folder: &Path, wanted: &Settings, options: &Options) -> Result<Self> {
        // Another shard writes the ledger before it changes the folder, so that is looked for last.
        let (was_empty, migrated) = (is_empty(folder)?, migration::settings(folder, wanted)?);
        ensure!(was_empty || migrated.is_some() || path.exists(), NOT_OURS);
        migrated.iter().try_for_each(|begun| begun.former_defaults(wanted, options).map(drop))?;

        let failure = || format!("cannot use the ledger {path:?}, which --ledger can move");
        let file = create(path).with_context(failure)?;
        let turn = Turn::take(&file);
        let (found, mut records) = turn.read().with_context(failure)?;
        // An empty folder with settings and no records yet is another shard's.
        let is_new =
            is_empty(folder)? && (found.is_none() || !records.is_empty() || !folder.exists());
        let settings =
            migrated.or_else(|| if is_new { Some(wanted.clone()) } else { found.clone() });
        let settings = settings.context(NOT_OURS)?;
        settings.former_defaults(wanted, options)?;
        if found.as_ref() != Some(&settings) {
            turn.append(&settings.0).and_then(|()| file.sync_data()).with_context(failure)?;
            records.clear();
        }
        fs::create_dir_all(folder)?;
        migration::remove_settings(folder)?;

        let outputs = records.iter().map(|one| (one.source.clone(), one.output.clone())).collect();
        let mut by_output = HashMap::<_, Vec<_>>::new();
        records
            .into_iter()
            .for_each(|one| by_output.entry(one.output.clone()).or_default().push(one));
        if !settings.keeps_names() {
            for name in fs::read_dir(folder)?.flatten().map(|entry| entry.file_name()) {
                ensure!(
                    is_incidental(&name) || by_output.contains_key(&*name.to_string_lossy()),
                    "it holds {name:?}, which this command did not make; move that away"
                );
            }
        }
        drop(turn);
        Ok(Self {
            path: path.into(),
            file,
            writing: Mutex::default(),
            settings,
            records: by_output,
            outputs,
        })
    }

    /// Of all that earlier runs wrote to `output`.
    pub fn records(&self, output: &str) -> &[Record] {
        self.records.get(output).map_or(&[], Vec::as_slice)
    }

    pub fn earlier_output(&self, source: &str) -> Option<&str> {
        self.outputs.get(source).map(String::as_str)
    }

    /// To be called before the result is published, so that no result is without a record.
    pub fn add(&self, record: &Record) -> Result<()> {
        let writing = self.writing.lock().expect("no panic is caught");
        let written = Turn::take(&self.file).append(&json!(record));
        // The wait for the disk holds up nobody else.
        drop(writing);
        written
            .and_then(|()| self.file.sync_data())
            .with_context(|| format!("cannot write the ledger {:?}", self.path))
    }
}

/// The records of an earlier run, for reading only.
pub fn records_in(path: &Path) -> Result<Vec<Record>> {
    let read = || Ok(Turn::take(&File::open(path)?).read()?.1);
    let records: Result<_> = read();
    records.with_context(|| format!("cannot use the ledger {path:?}"))
}

fn create(path: &Path) -> Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
    ensure!(file.metadata()?.is_file(), "it is not a regular file");
    Ok(file)
}
