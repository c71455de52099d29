//! Models that are too large to compile in, and come from their publishers. Nothing here downloads.

use std::env::var_os;
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files::read_at_most;

/// A model on the Hugging Face hub.
pub struct Published {
    /// As users type it, and the name of its folder.
    pub name: &'static str,
    /// What needs it.
    pub purpose: &'static str,
    /// As an SPDX identifier.
    pub licence: &'static str,
    /// On the hub.
    pub repository: &'static str,
    /// All that is needed of the repository.
    pub files: &'static [PublishedFile],
}

/// A file whose every byte is known.
pub struct PublishedFile {
    /// In the repository, and in the model's folder.
    pub path: &'static str,
    /// Its size.
    pub bytes: u64,
    /// In lower-case hexadecimal.
    pub sha256: &'static str,
}

pub(crate) const MINILM_TOKENIZER: PublishedFile = PublishedFile {
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

pub(crate) const MINILM_GRAPH: PublishedFile = PublishedFile {
    path: "onnx/model.onnx",
    bytes: 90_387_606,
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
};

/// Sentence Transformers' model (Reimers and Gurevych), as Xenova exported it to ONNX.
pub const MINILM: Published = Published {
    name: "all-MiniLM-L6-v2",
    purpose: "sentence embeddings for ldptextembed",
    licence: "Apache-2.0",
    repository: "Xenova/all-MiniLM-L6-v2",
    files: &[MINILM_TOKENIZER, MINILM_GRAPH],
};

/// Every model that can be fetched.
pub const ALL: &[Published] = &[MINILM];

/// A variable that names a path, unless it is empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from)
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
}

impl PublishedFile {
    /// Reads the file at `path`, and fails unless it is this one.
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (found, expected) = (path.metadata()?.len(), self.bytes);
        if found != expected {
            return Err(io::Error::other(format!(
                "it has {found} bytes, and should have {expected}"
            )));
        }
        let bytes = read_at_most(path, expected)?;
        if format!("{:x}", Sha256::digest(&bytes)) != self.sha256 {
            return Err(io::Error::other("its SHA-256 is not the publisher's"));
        }
        Ok(bytes)
    }
}
