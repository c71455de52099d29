//! Models that are too large to compile in, and come from their publishers. Nothing here downloads.

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files::{path_variable, read_at_most};

/// A model on the Hugging Face hub.
pub struct Published {
    /// As users type it, and the name of its folder.
    pub name: &'static str,
    /// What needs it.
    pub purpose: &'static str,
    /// As an SPDX identifier.
    pub licence: &'static str,
    /// All that is needed.
    pub files: &'static [PublishedFile],
}

/// A file whose every byte is known.
pub struct PublishedFile {
    /// On the hub.
    pub repository: &'static str,
    /// A commit that has the file, so that the publisher's later changes do not matter.
    pub revision: &'static str,
    /// In the repository.
    pub path: &'static str,
    /// Its size.
    pub bytes: u64,
    /// In lower-case hexadecimal.
    pub sha256: &'static str,
}

/// Whisper-base's weights (Radford et al.), which more than one model has.
pub const WHISPER_BASE: PublishedFile = PublishedFile {
    repository: "openai/whisper-base",
    revision: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    path: "model.safetensors",
    bytes: 290_403_936,
    sha256: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
};

/// A published file that is missing or damaged.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {path:?}: {cause}. Run `speech-privacy models get {model}`")]
#[allow(missing_docs)]
pub struct Unusable {
    pub model: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Published {
    /// Where `speech-privacy models get` puts it, and where the elements look.
    pub fn folder(&self) -> PathBuf {
        let data = path_variable("XDG_DATA_HOME")
            .or_else(|| Some(std::env::home_dir()?.join(".local/share")))
            .unwrap_or_else(|| "/usr/local/share".into());
        let store = path_variable("SPEECH_PRIVACY_MODELS");
        store.unwrap_or_else(|| data.join("gst-speech-privacy/models")).join(self.name)
    }

    /// Where a file lies in its folder: at its path, or under its repository if that is taken.
    pub fn place_of(&self, file: &PublishedFile) -> PathBuf {
        let first = self.files.iter().find(|other| other.path == file.path);
        let is_taken = first.is_some_and(|first| first.repository != file.repository);
        Path::new(if is_taken { file.repository } else { "" }).join(file.path)
    }

    /// Fails unless all its files are in their places, with their sizes.
    pub fn check_sizes(&self) -> io::Result<()> {
        self.files
            .iter()
            .try_for_each(|file| file.check_size(&self.folder().join(self.place_of(file))))
    }

    /// Reads one of its files from `folder`, or from the usual one.
    pub fn read(&self, file: &PublishedFile, folder: Option<&Path>) -> Result<Vec<u8>, Unusable> {
        let path = folder.map_or_else(|| self.folder(), PathBuf::from).join(self.place_of(file));
        file.read(&path).map_err(|cause| Unusable { model: self.name, path, cause })
    }
}

impl PublishedFile {
    /// Fails unless the file at `path` has this one's size.
    pub fn check_size(&self, path: &Path) -> io::Result<()> {
        let (found, expected) = (path.metadata()?.len(), self.bytes);
        let fault =
            || io::Error::other(format!("it has {found} bytes, and should have {expected}"));
        (found == expected).then_some(()).ok_or_else(fault)
    }

    /// Reads the file at `path`, and fails unless it is this one.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.check_size(path)?;
        let bytes = read_at_most(path, self.bytes)?;
        if format!("{:x}", Sha256::digest(&bytes)) != self.sha256 {
            return Err(io::Error::other("its SHA-256 is not the publisher's"));
        }
        Ok(bytes)
    }
}
