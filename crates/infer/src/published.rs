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
    /// In the repository, and in the model's folder.
    pub path: &'static str,
    /// Its size.
    pub bytes: u64,
    /// In lower-case hexadecimal.
    pub sha256: &'static str,
}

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

    /// Reads one of its files from `folder`, or from the usual one.
    pub fn read(&self, file: &PublishedFile, folder: Option<&Path>) -> Result<Vec<u8>, Unusable> {
        let path = folder.map_or_else(|| self.folder(), PathBuf::from).join(file.path);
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
