//! Weights that stay in their publishers' files, and enter a graph as inputs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;
use speech_privacy_infer::published::{Published, PublishedFile, Unusable};
use speech_privacy_infer::{Input, Values};

use crate::manifest::require;

/// wav2vec2 (Baevski et al.), and the two Piper voices whose vocoders speak.
pub const STUDIO: Published = Published {
    name: "studio",
    purpose: "model=studio, for recordings",
    licence: "Apache-2.0 AND MIT",
    files: &[
        PublishedFile {
            repository: "facebook/wav2vec2-base-960h",
            revision: "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
            path: "model.safetensors",
            bytes: 377_607_901,
            sha256: "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a",
        },
        PublishedFile {
            repository: "rhasspy/piper-voices",
            revision: "787e2bde51f316fdd6727dbe37b765f37c766413",
            path: "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
            bytes: 63_531_379,
            sha256: "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        },
        PublishedFile {
            repository: "rhasspy/piper-voices",
            revision: "787e2bde51f316fdd6727dbe37b765f37c766413",
            path: "en/en_US/john/medium/en_US-john-medium.onnx",
            bytes: 63_531_379,
            sha256: "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        },
    ],
};

/// A file of the published model `studio`, and what a graph takes from it.
#[derive(Deserialize)]
pub struct ExternalWeights {
    file: String,
    /// Of the tensors' bytes in order. A SHA-256 would take longer than all the rest of a start.
    crc32: u32,
    tensors: Vec<TensorRecord>,
}

#[derive(Deserialize)]
struct TensorRecord {
    input: String,
    offset: u64,
    shape: Vec<usize>,
}

impl TensorRecord {
    fn bytes(&self) -> usize {
        self.shape.iter().fold(size_of::<f32>(), |bytes, &size| bytes.saturating_mul(size))
    }
}

/// The tensors of one file, in memory.
pub struct Weights(Vec<(String, Vec<usize>, Vec<f32>)>);

impl Weights {
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let tensors = self.0.iter();
        tensors.map(|(name, shape, values)| Input { name, shape, values: Values::Floats(values) })
    }
}

impl ExternalWeights {
    fn published(&self) -> Option<&'static PublishedFile> {
        STUDIO.files.iter().find(|file| file.path == self.file)
    }

    pub fn check(&self) -> Result<(), String> {
        let unknown = || format!("{:?} is not a file of the model {}", self.file, STUDIO.name);
        let bytes = self.tensors.iter().map(TensorRecord::bytes).fold(0, usize::saturating_add);
        let most = self.published().ok_or_else(unknown)?.bytes;
        require(bytes as u64 <= most, "it takes more from a file than the file holds")
    }

    pub fn load(&self) -> Result<Weights, Unusable> {
        if self.tensors.is_empty() {
            return Ok(Weights(Vec::new()));
        }
        let path = STUDIO.folder().join(&self.file);
        self.read(&path).map_err(|cause| Unusable { model: STUDIO.name, path, cause })
    }

    fn read(&self, path: &Path) -> io::Result<Weights> {
        self.published().expect("the manifest was checked").check_size(path)?;
        let (mut file, mut checksum) = (File::open(path)?, crc32fast::Hasher::new());
        let (mut bytes, mut tensors) = (Vec::new(), Vec::new());
        for record in &self.tensors {
            bytes.resize(record.bytes(), 0);
            file.seek(SeekFrom::Start(record.offset))?;
            file.read_exact(&mut bytes)?;
            checksum.update(&bytes);
            let values = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            tensors.push((record.input.clone(), record.shape.clone(), values));
        }
        let is_whole = checksum.finalize() == self.crc32;
        is_whole.then_some(Weights(tensors)).ok_or_else(|| io::Error::other("it is damaged"))
    }
}
