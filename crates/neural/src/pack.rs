//! Model packs: a folder with a manifest and ONNX graphs.

use std::borrow::Cow;
use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use speech_privacy_infer::files::{decode, read_at_most};

use crate::live::{self, LiveOptions};
use crate::manifest::{FileRecord, require};
use crate::studio::{self, STUDIO};

/// The newest that is read. Version 2 adds operators, and a studio pack's `levels` and
/// `multilingual`.
const FORMAT_VERSION: u32 = 2;
const MANIFEST_FILE: &str = "manifest.json";
const MOST_MANIFEST_MIB: u64 = 1;
const MOST_MODEL_MIB: u64 = 256;
/// What the two resamplers add at 8 kHz, where they add most.
const RESAMPLING: Duration = Duration::from_micros(8450);

/// A pack's name, and its files by name if this build has them.
type Embedded = (&'static str, &'static [(&'static str, &'static [u8])]);

macro_rules! embedded {
    ($pack:literal: $($file:literal),+) => {
        ($pack, &[$(
            #[cfg(feature = $pack)]
            ($file, include_bytes!(concat!("../../../models/", $pack, "/", $file))),
        )+])
    };
}

static EMBEDDED: [Embedded; 3] = [
    embedded!("vae": "manifest.json", "model.onnx"),
    embedded!("gan": "manifest.json", "model.onnx"),
    embedded!("studio": "manifest.json", "ear.onnx", "mouth.onnx", "multilingual.onnx"),
];

/// Why a pack cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum PackError {
    #[error("this build was made without the pack {0}")]
    NotEmbedded(String),
    #[error("this build was made without the studio engine")]
    NoStudio,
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

type Bytes = Cow<'static, [u8]>;

/// A pack that has been read and checked.
pub struct Pack {
    /// Of the manifest.
    pub(crate) sha256: String,
    pub(crate) contents: Contents,
}

pub(crate) enum Contents {
    Live(Arc<live::Manifest>, Bytes),
    Studio(Arc<studio::Manifest>, studio::Graphs),
}

impl Pack {
    /// The pack `vae`, `gan` or `studio`, which the Cargo feature of that name embeds.
    pub fn embedded(name: &str) -> Result<Self, PackError> {
        let file = |wanted: &str| {
            let mut files = EMBEDDED.iter().filter(|pack| pack.0 == name).flat_map(|pack| pack.1);
            let found = files.find(|file| file.0 == wanted);
            found.map(|file| file.1).ok_or_else(|| PackError::NotEmbedded(name.into()))
        };
        Self::parse(file(MANIFEST_FILE)?, name.as_ref(), |name, _| file(name).map(Bytes::from))
    }

    /// Whether `path` stands for the embedded studio pack: it is `studio`, and no pack's folder.
    pub fn names_studio(path: &Path) -> bool {
        path.as_os_str() == STUDIO.name && !path.join(MANIFEST_FILE).exists()
    }

    /// Opens a pack, given its folder, any of its files, or the name `studio`.
    pub fn open(path: &Path) -> Result<Self, PackError> {
        if Self::names_studio(path) {
            return Self::embedded(STUDIO.name);
        }
        let manifest_path = match path.extension() {
            _ if !path.is_file() => path.join(MANIFEST_FILE),
            Some(extension) if extension == "onnx" => path.with_file_name(MANIFEST_FILE),
            _ => path.to_owned(),
        };
        Self::parse(&read(&manifest_path, MOST_MANIFEST_MIB)?, &manifest_path, |name, record| {
            read_graph(manifest_path.with_file_name(name), record).map(Bytes::from)
        })
    }

    /// A live pack's two files, for a host that has no file system.
    pub fn from_bytes(manifest: &[u8], graph: Vec<u8>) -> Result<Self, PackError> {
        let graph = Cell::new(graph);
        Self::parse(manifest, MANIFEST_FILE.as_ref(), |name, record| {
            checked_graph(graph.take(), name.into(), record).map(Bytes::from)
        })
    }

    /// Whether it runs in steps of 20 ms, at which the built-in back end is the faster one.
    pub fn is_live(&self) -> bool {
        matches!(self.contents, Contents::Live(..))
    }

    /// A bound on its engines' hold at any rate.
    pub fn max_hold(&self, options: LiveOptions) -> Duration {
        match &self.contents {
            Contents::Live(manifest, _) => live::hold(manifest, options) + RESAMPLING,
            Contents::Studio(..) => studio::HOLD + RESAMPLING,
        }
    }

    fn parse(
        manifest: &[u8],
        path: &Path,
        graph: impl Fn(&str, &FileRecord) -> Result<Bytes, PackError>,
    ) -> Result<Self, PackError> {
        /// A newer format may differ in all else.
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
            #[serde(default)]
            kind: String,
        }

        let invalid = |fault: String| PackError::Invalid { path: path.into(), fault };
        let malformed = |error: serde_json::Error| invalid(error.to_string());
        let text = decode(manifest).ok_or_else(|| invalid("it is not text".into()))?;
        let Header { format_version, kind } = serde_json::from_str(&text).map_err(malformed)?;
        let contents = match kind.as_str() {
            _ if format_version > FORMAT_VERSION => {
                return Err(PackError::Newer { path: path.into(), version: format_version });
            }
            "vae" | "gan" => {
                let manifest: live::Manifest = serde_json::from_str(&text).map_err(malformed)?;
                manifest.check().map_err(invalid)?;
                let has_variants = !manifest.attributes.is_empty();
                let fault = "a gan pack lists attributes, and a vae pack does not";
                require(has_variants == (kind == "gan"), fault).map_err(invalid)?;
                let graph = graph("model.onnx", &manifest.model)?;
                Contents::Live(manifest.into(), graph)
            }
            "studio" if !cfg!(feature = "studio") => return Err(PackError::NoStudio),
            "studio" => {
                let manifest: studio::Manifest = serde_json::from_str(&text).map_err(malformed)?;
                manifest.check().map_err(invalid)?;
                let others = manifest.multilingual.as_ref();
                let graphs = studio::Graphs {
                    content_encoder: graph("ear.onnx", &manifest.content_encoder)?,
                    vocoder: graph("mouth.onnx", &manifest.vocoder)?,
                    multilingual: others
                        .map(|one| graph("multilingual.onnx", &one.model))
                        .transpose()?,
                };
                Contents::Studio(manifest.into(), graphs)
            }
            _ => return Err(invalid("its kind is not vae, gan or studio".into())),
        };
        Ok(Self { sha256: format!("{:x}", Sha256::digest(manifest)), contents })
    }
}

fn read_graph(path: PathBuf, record: &FileRecord) -> Result<Vec<u8>, PackError> {
    checked_graph(read(&path, MOST_MODEL_MIB)?, path, record)
}

fn checked_graph(graph: Vec<u8>, path: PathBuf, record: &FileRecord) -> Result<Vec<u8>, PackError> {
    let (found, expected) = (graph.len() as u64, record.bytes);
    if found != expected {
        return Err(PackError::WrongSize { path, found, expected });
    }
    if !format!("{:x}", Sha256::digest(&graph)).eq_ignore_ascii_case(&record.sha256) {
        return Err(PackError::WrongHash { path });
    }
    Ok(graph)
}

fn read(path: &Path, most_mib: u64) -> Result<Vec<u8>, PackError> {
    read_at_most(path, most_mib << 20).map_err(|cause| match cause.kind() {
        io::ErrorKind::FileTooLarge => PackError::Oversized { path: path.into(), most_mib },
        _ => PackError::Unreadable { path: path.into(), cause },
    })
}

#[cfg(test)]
mod tests {
    use speech_privacy_fuzz::fuzz;
    use speech_privacy_infer::Backend;

    use super::{Bytes, Contents, EMBEDDED, Pack, PackError};
    use crate::{Key, LiveOptions, Model, VoiceChoice, VoiceControl};

    fn parse(manifest: &[u8], graph: &'static [u8]) -> Option<Pack> {
        Pack::parse(manifest, "".as_ref(), |_, _| Ok(Bytes::from(graph))).ok()
    }

    #[test]
    fn versions_1_and_2_are_read_and_3_is_newer() {
        for (_, files) in EMBEDDED {
            let mut manifest: serde_json::Value = serde_json::from_slice(files[0].1).unwrap();
            let [first, second, third] = [1, 2, 3].map(|version| {
                manifest["format_version"] = version.into();
                let text = manifest.to_string();
                Pack::parse(text.as_bytes(), "".as_ref(), |_, _| Ok(Bytes::default()))
            });
            assert!(first.is_ok() && second.is_ok());
            assert!(matches!(third, Err(PackError::Newer { version: 3, .. })));
        }
    }

    #[test]
    fn a_manifest_that_is_accepted_gives_voices_in_range() {
        let key = VoiceChoice::from(Key::from_text("a key").unwrap());
        fuzz(&EMBEDDED.map(|(_, files)| files[0].1), 3000, |manifest| {
            let Some(pack) = parse(manifest, &[]) else { return false };
            let voices = match &pack.contents {
                Contents::Live(manifest, _) => &manifest.voices,
                Contents::Studio(manifest, _) => &manifest.voices,
            };
            let named = voices.names().map(|name| VoiceChoice::named(name, voices));
            for choice in named.collect::<Vec<_>>().iter().flatten().chain([&key]) {
                for voice in (0..8).map(|channel| choice.voice(voices, channel)) {
                    assert!((59.0..401.0).contains(&voice.pitch_hz), "{}", voice.pitch_hz);
                }
            }
            true
        });
    }

    #[test]
    fn a_manifest_that_loads_speaks_or_fails_cleanly() {
        let noise: Vec<_> = (0..320).map(|n| ((n * n) as f32).sin()).collect();
        fuzz(&[EMBEDDED[0].1[0].1], 150, |manifest| {
            let pack = parse(manifest, EMBEDDED[0].1[1].1);
            let model = pack.and_then(|pack| Model::load(&pack, Backend::Builtin).ok());
            let Some(model) = model else { return false };
            let control = VoiceControl::new(Key::from_text("a key").unwrap().into());
            let mut engine = model.engine(control, 0, LiveOptions::default()).unwrap();
            engine.configure(16_000).unwrap();
            (0..8).all(|_| engine.process_hop(&noise, &mut [0.0; 320]).is_ok())
        });
    }
}
