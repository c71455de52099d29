//! `speech-privacy models`: the only part of the project that uses the network.

mod hub;
mod retry;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::TypedValueParser;
use speech_privacy_infer::published::{Published, PublishedFile};

use crate::choice::one_of;
use crate::published;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each model, and whether it is here
    List,
    /// Download a model from huggingface.co, or go on with a download that was cut short
    Get {
        #[arg(value_parser = by_name())]
        model: &'static Published,
        /// Copy it from this folder, laid out as its publisher's, and use no network
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Check a model's files against their hashes
    Verify {
        /// Otherwise, all that are here
        #[arg(value_parser = by_name())]
        model: Option<&'static Published>,
    },
}

fn by_name() -> impl TypedValueParser<Value = &'static Published> {
    one_of(published::ALL.iter().copied().map(|model| (model.name, model)))
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::List => published::ALL.iter().copied().try_for_each(describe),
            Self::Get { model, from } => get(model, from.as_deref()),
            Self::Verify { model: Some(model) } => verify(model),
            Self::Verify { model: None } => {
                let mut here = published::ALL
                    .iter()
                    .copied()
                    .filter(|model| model.folder().exists())
                    .peekable();
                ensure!(
                    here.peek().is_some(),
                    "no model is here; see `speech-privacy models list`"
                );
                here.try_for_each(verify)
            }
        }
    }
}

fn describe(model: &Published) -> Result<()> {
    let Published { name, purpose, licence, files, .. } = model;
    let megabytes = files.iter().map(|file| file.bytes).sum::<u64>() / 1_000_000;
    let folder = model.folder();
    let is_here = files.iter().all(|file| folder.join(model.place_of(file)).is_file());
    let place = if is_here { format!("in {}", folder.display()) } else { "not downloaded".into() };
    Ok(writeln!(io::stdout(), "{name}\t{megabytes} MB\t{licence}\t{purpose}\t{place}")?)
}

fn verify(model: &Published) -> Result<()> {
    let name = model.name;
    for file in model.files {
        let path = model.folder().join(model.place_of(file));
        let advice = || format!("run `speech-privacy models get {name}`: cannot use {path:?}");
        file.read(&path).with_context(advice)?;
    }
    Ok(writeln!(io::stdout(), "{name} is whole")?)
}

fn get(model: &Published, from: Option<&Path>) -> Result<()> {
    let folder = model.folder();
    // A second run waits here, and then finds the work done.
    let turn = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
    let turn = turn.with_context(|| format!("cannot write {folder:?}"))?;
    turn.lock()?;
    for file in model.files {
        let place = model.place_of(file);
        let (path, source) = (folder.join(&place), from.map(|from| from.join(&place)));
        if file.read(&path).is_err() {
            bring(file, source, &path)
                .with_context(|| format!("cannot get {}", place.display()))?;
        }
    }
    Ok(writeln!(io::stdout(), "{} is in {}", model.name, folder.display())?)
}

/// `path` appears only when the file is whole.
fn bring(file: &PublishedFile, source: Option<PathBuf>, path: &Path) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let partial = path.with_added_extension("partial");
    let local = match source {
        Some(source) => Some(file.read(&source).with_context(|| format!("cannot use {source:?}"))?),
        None => hub::cached(file),
    };
    match local {
        Some(bytes) => fs::write(&partial, bytes)?,
        None => hub::download(file, &partial)?,
    }
    if let Err(fault) = file.read(&partial) {
        fs::remove_file(&partial)?;
        return Err(fault).context("the download was discarded");
    }
    File::open(&partial)?.sync_all()?;
    Ok(fs::rename(partial, path)?)
}
