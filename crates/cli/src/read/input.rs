//! The recording's bytes, in a file that can be read in any order and more than once.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Whether `path` stands for standard input or output.
pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// For messages.
pub fn name_of(input: &Path) -> String {
    if is_standard(input) { "standard input".into() } else { format!("{input:?}") }
}

pub fn open_or_stdin(path: &Path) -> io::Result<File> {
    if is_standard(path) {
        Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
    } else {
        File::open(path)
    }
}

pub struct Input {
    name: String,
    file: File,
    origin: Metadata,
}

impl Input {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let name = name_of(path);
        let (file, origin) = open_seekable(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, file, origin })
    }

    /// For messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// The file that the user gave, of which [`file`](Self::file) may be a copy.
    pub fn origin(&self) -> &Metadata {
        &self.origin
    }
}

fn open_seekable(path: &Path) -> Result<(File, Metadata)> {
    let mut file = open_or_stdin(path)?;
    let origin = file.metadata()?;
    ensure!(!origin.is_dir(), "it is a folder");
    ensure!(!file.is_terminal(), "it is a terminal");
    if is_standard(path) || !origin.is_file() {
        // The copy has no name, so it cannot outlive the process.
        let mut copy = tempfile::tempfile().context("cannot make a temporary copy")?;
        io::copy(&mut file, &mut copy).context("cannot make a temporary copy")?;
        file = copy;
    }
    ensure!(file.metadata()?.len() > 0, "it is empty");
    Ok((file, origin))
}
