//! The recording's bytes, in a file that can be read in any order and more than once.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub struct Input {
    name: String,
    file: File,
    origin: Metadata,
}

impl Input {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let is_stdin = path.as_os_str() == "-";
        let name = if is_stdin { "standard input".into() } else { format!("{path:?}") };
        let (file, origin) =
            open_seekable(path, is_stdin).with_context(|| format!("cannot read {name}"))?;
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

fn open_seekable(path: &Path, is_stdin: bool) -> Result<(File, Metadata)> {
    let mut file =
        if is_stdin { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
    let origin = file.metadata()?;
    ensure!(!origin.is_dir(), "it is a folder");
    ensure!(!file.is_terminal(), "it is a terminal");
    if is_stdin || !origin.is_file() {
        // The copy has no name, so it cannot outlive the process.
        let mut copy = tempfile::tempfile().context("cannot make a temporary copy")?;
        io::copy(&mut file, &mut copy).context("cannot make a temporary copy")?;
        file = copy;
    }
    ensure!(file.metadata()?.len() > 0, "it is empty");
    Ok((file, origin))
}
