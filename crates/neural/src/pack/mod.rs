//! Model packs: a folder with a manifest and an ONNX graph.

mod manifest;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

pub(crate) use self::manifest::*;
use crate::files::{decode, read_at_most};

const MANIFEST_FILE: &str = "manifest.json";
const MODEL_FILE: &str = "model.onnx";
const MOST_MANIFEST_MIB: u64 = 1;
const MOST_MODEL_MIB: u64 = 256;

static DEFAULT_MANIFEST: &[u8] = include_bytes!("../../../../models/vae/manifest.json");
static DEFAULT_MODEL: &[u8] = include_bytes!("../../../../models/vae/model.onnx");

/// Why a pack cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum PackError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{path} is over the limit of {most_mib} MiB")]
    Oversized { path: PathBuf, most_mib: u64 },
    #[error("{path} is truncated or replaced: it has {found} bytes, and should have {expected}")]
    WrongSize { path: PathBuf, found: u64, expected: u64 },
    #[error("{path} is damaged: its SHA-256 is not the manifest's")]
    WrongHash { path: PathBuf },
    #[error(
        "{path} is in format {version}, which is newer than {FORMAT_VERSION}; update the plugin"
    )]
    Newer { path: PathBuf, version: u32 },
    #[error("{path} is not a valid manifest: {fault}")]
    Invalid { path: PathBuf, fault: String },
}

/// A pack that has been read and checked.
pub struct Pack {
    pub(crate) manifest: Manifest,
    pub(crate) graph: Cow<'static, [u8]>,
}

impl Pack {
    /// The pack that is compiled in.
    pub fn default_vae() -> Self {
        let manifest = parse_manifest(DEFAULT_MANIFEST, Path::new(MANIFEST_FILE));
        Self { manifest: manifest.expect("a test opens this pack"), graph: DEFAULT_MODEL.into() }
    }

    /// Opens a pack, given its folder or either of its files.
    pub fn open(path: &Path) -> Result<Self, PackError> {
        let manifest_path = match path.extension() {
            _ if !path.is_file() => path.join(MANIFEST_FILE),
            Some(extension) if extension == "onnx" => path.with_file_name(MANIFEST_FILE),
            _ => path.to_owned(),
        };
        let manifest = parse_manifest(&read(&manifest_path, MOST_MANIFEST_MIB)?, &manifest_path)?;
        let path = manifest_path.with_file_name(MODEL_FILE);
        let graph = read(&path, MOST_MODEL_MIB)?;
        let (found, expected) = (graph.len() as u64, manifest.model.bytes);
        if found != expected {
            return Err(PackError::WrongSize { path, found, expected });
        }
        if !format!("{:x}", Sha256::digest(&graph)).eq_ignore_ascii_case(&manifest.model.sha256) {
            return Err(PackError::WrongHash { path });
        }
        Ok(Self { manifest, graph: graph.into() })
    }
}

fn read(path: &Path, most_mib: u64) -> Result<Vec<u8>, PackError> {
    read_at_most(path, most_mib << 20).map_err(|cause| match cause.kind() {
        io::ErrorKind::FileTooLarge => PackError::Oversized { path: path.into(), most_mib },
        _ => PackError::Unreadable { path: path.into(), cause },
    })
}

fn parse_manifest(bytes: &[u8], path: &Path) -> Result<Manifest, PackError> {
    /// A newer format may differ in all else.
    #[derive(Deserialize)]
    struct Version {
        format_version: u32,
    }

    let invalid = |fault: String| PackError::Invalid { path: path.into(), fault };
    let text = decode(bytes).ok_or_else(|| invalid("it is not text".into()))?;
    let Version { format_version: version } =
        serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
    if version > FORMAT_VERSION {
        return Err(PackError::Newer { path: path.into(), version });
    }
    let manifest: Manifest =
        serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
    manifest.check().map_err(invalid)?;
    Ok(manifest)
}
