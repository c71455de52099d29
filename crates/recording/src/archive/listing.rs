//! The recordings of a folder or a `wav.scp`, and where each one's result goes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use speech_privacy_media::{Format, is_standard};
use walkdir::WalkDir;

use super::kaldi;
use crate::text::{self, Encoding, numbered_lines};

pub struct Recording {
    pub path: PathBuf,
    /// The only one to read, counted from 0.
    pub channel: Option<usize>,
    /// Its path in the archive, or its utterance id.
    pub name: PathBuf,
    /// What `--voice-per folder` goes by.
    pub folder: PathBuf,
    /// In the listing's folder, if it keeps its name.
    pub output: PathBuf,
    pub format: Format,
    /// Why it is skipped with no try.
    pub fault: Option<String>,
}

pub struct Listing {
    pub output: PathBuf,
    /// For a `wav.scp`, the folder in `output` that gets the results.
    pub set: Option<OsString>,
    pub recordings: Vec<Recording>,
}

pub fn is_archive(input: &Path) -> bool {
    let is_list = input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("scp"));
    is_list || (!is_standard(input) && input.is_dir())
}

/// Where `path` is, or will be once it is made, with no links on the way.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let mut place = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            place.pop();
        } else {
            place.push(part)
        }
        place = place.canonicalize().unwrap_or(place);
    }
    Ok(place)
}

impl Listing {
    pub fn of(
        input: &Path,
        output: &Path,
        suffix: Option<&str>,
        format: Option<Format>,
        encoding: Option<&'static Encoding>,
    ) -> Result<Self> {
        ensure!(!is_standard(output), "{input:?} is a folder or a list, so OUT must be a folder");
        let listing = if input.is_dir() {
            ensure!(suffix.is_none(), "--suffix is only for a wav.scp");
            Self::of_tree(input, output, format)?
        } else {
            let (suffix, format) = (suffix.unwrap_or("_anon"), format.unwrap_or(Format::Wav));
            text::read_list(input, encoding)
                .and_then(|text| Self::of_scp(input, &text, output, suffix, format))
                .with_context(|| format!("cannot use {input:?}"))?
        };
        ensure!(!listing.recordings.is_empty(), "{input:?} holds no files");
        Ok(listing)
    }

    /// Where the results go.
    pub fn folder(&self) -> PathBuf {
        self.set.as_ref().map_or(self.output.clone(), |set| self.output.join(set))
    }

    /// Beside the output.
    pub(super) fn usual_ledger(&self) -> Result<PathBuf> {
        let output = resolved(&self.output)?;
        let mut name =
            output.file_name().context("nothing is beside OUT; give --ledger")?.to_owned();
        self.set.iter().for_each(|set| name.extend([".".as_ref(), set.as_os_str()]));
        name.push(".ledger.jsonl");
        Ok(output.with_file_name(name))
    }

    fn of_tree(root: &Path, output: &Path, format: Option<Format>) -> Result<Self> {
        let (from, to) = (resolved(root)?, resolved(output)?);
        ensure!(
            !to.starts_with(&from) && !from.starts_with(&to),
            "neither of {root:?} and {output:?} may be inside the other"
        );
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let is_wanted = |entry: &walkdir::DirEntry| {
            let leads_to_output = entry.path_is_symlink()
                && entry.path().canonicalize().is_ok_and(|path| path.starts_with(&to));
            entry.depth() == 0
                || !(entry.file_name().as_bytes().starts_with(b".") || leads_to_output)
        };
        let mut recordings = Vec::new();
        for entry in walk.filter_entry(is_wanted) {
            let (path, fault) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => (entry.into_path(), None),
                Err(error) if error.depth() == 0 => bail!("cannot read {root:?}: {error}"),
                Err(error) => (error.path().unwrap_or(root).to_owned(), Some(error.to_string())),
            };
            let name = path.strip_prefix(root)?.to_owned();
            let (format, output) =
                match (format, Format::of(&name).ok().filter(|_| name.extension().is_some())) {
                    (Some(format), _) => (format, name.with_extension(format.to_string())),
                    (None, Some(own)) => (own, name.clone()),
                    (None, None) => (Format::Wav, name.with_added_extension("wav")),
                };
            let folder = name.parent().unwrap_or(&name).to_owned();
            recordings.push(Recording { path, channel: None, name, folder, output, format, fault });
        }
        Ok(Self { output: output.into(), set: None, recordings })
    }

    /// In the layout of the VoicePrivacy Challenge.
    fn of_scp(
        list: &Path,
        text: &str,
        output: &Path,
        suffix: &str,
        format: Format,
    ) -> Result<Self> {
        ensure!(!suffix.contains('/'), "--suffix cannot hold a slash");
        let set = resolved(&list.with_file_name("."))?;
        let mut set = set.file_name().context("its folder has no name to give the set")?.to_owned();
        set.push(suffix);
        let mut recordings = Vec::new();
        for (line, words) in numbered_lines(text).filter(|(_, line)| !line.starts_with('#')) {
            text::ensure_legible(line, words)?;
            let (id, path) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
            let source = match kaldi::source(path.trim()) {
                Ok(_) if id.contains('/') || id.starts_with('.') => {
                    Err("has an id that is no file name")
                }
                source => source,
            };
            let fault = source.as_ref().err().copied();
            let (path, channel) = source.unwrap_or_default();
            recordings.push(Recording {
                folder: path.parent().unwrap_or(&path).to_owned(),
                path,
                channel,
                name: id.into(),
                output: format!("wav/{id}.{format}").into(),
                format,
                fault: fault.map(|fault| format!("line {line} {fault}")),
            });
        }
        Ok(Self { output: output.into(), set: Some(set), recordings })
    }

    /// For results that keep their names. Neither of two with one name is written.
    pub(super) fn mark_collisions(&mut self) {
        let mut first_with = HashMap::new();
        for index in 0..self.recordings.len() {
            let output = self.recordings[index].output.clone();
            let fault = || Some(format!("another file would also be written to {output:?}"));
            if let Some(&first) = first_with.get(&output) {
                [first, index]
                    .into_iter()
                    .for_each(|one: usize| self.recordings[one].fault = fault());
            }
            first_with.insert(output, index);
        }
    }
}
