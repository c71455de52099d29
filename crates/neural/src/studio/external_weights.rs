//! Weights that stay in their publishers' files, and enter a graph as inputs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;
use speech_privacy_infer::published::{Published, PublishedFile, Unusable, WHISPER_BASE};
use speech_privacy_infer::{Input, Levels, Values};

use crate::manifest::require;

/// wav2vec2 (Baevski et al.), the two Piper voices whose vocoders speak, and Whisper.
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
        WHISPER_BASE,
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
    /// Whether it enters as a matrix of bytes, beside its columns' scales in `<input>.scale`.
    #[serde(default)]
    levels: bool,
}

impl TensorRecord {
    fn bytes(&self) -> usize {
        self.shape.iter().fold(size_of::<f32>(), |bytes, &size| bytes.saturating_mul(size))
    }
}

enum Tensor {
    Floats(Vec<f32>),
    Levels(Vec<i8>),
}

/// The tensors of one file, in memory.
#[derive(Default)]
pub struct Weights(Vec<(String, Vec<usize>, Tensor)>);

impl Weights {
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        self.0.iter().map(|(name, shape, tensor)| {
            let values = match tensor {
                Tensor::Floats(values) => Values::Floats(values),
                Tensor::Levels(levels) => Values::Levels(levels),
            };
            Input { name, shape, values }
        })
    }

    fn add(
        &mut self,
        TensorRecord { input, shape, levels, .. }: &TensorRecord,
        values: &[[u8; 4]],
    ) {
        if !levels {
            let values = values.iter().copied().map(f32::from_le_bytes).collect();
            return self.0.push((input.clone(), shape.clone(), Tensor::Floats(values)));
        }
        let (columns, depth) = (shape[0], shape[1]);
        let rounded = Levels::of(values, depth);
        self.0.push((input.clone(), vec![depth, columns], Tensor::Levels(rounded.turned())));
        self.0.push((format!("{input}.scale"), vec![columns], Tensor::Floats(rounded.scales)));
    }
}

impl ExternalWeights {
    fn published(&self) -> Option<&'static PublishedFile> {
        STUDIO.files.iter().find(|file| STUDIO.place_of(file) == Path::new(&self.file))
    }

    pub fn check(&self) -> Result<(), String> {
        let unknown = || format!("{:?} is not a file of the model {}", self.file, STUDIO.name);
        let bytes = self.tensors.iter().map(TensorRecord::bytes).fold(0, usize::saturating_add);
        let most = self.published().ok_or_else(unknown)?.bytes;
        let is_matrix = |one: &TensorRecord| one.shape.len() == 2 && one.bytes() > 0;
        let all_fit = self.tensors.iter().all(|one| !one.levels || is_matrix(one));
        require(all_fit, "a tensor with levels is not a matrix")?;
        require(bytes as u64 <= most, "it takes more from a file than the file holds")
    }

    pub fn load(&self) -> Result<Weights, Unusable> {
        if self.tensors.is_empty() {
            return Ok(Weights::default());
        }
        let path = STUDIO.folder().join(&self.file);
        self.read(&path).map_err(|cause| Unusable { model: STUDIO.name, path, cause })
    }

    fn read(&self, path: &Path) -> io::Result<Weights> {
        self.published().expect("the manifest was checked").check_size(path)?;
        let (mut file, mut checksum) = (File::open(path)?, crc32fast::Hasher::new());
        let (mut bytes, mut weights) = (Vec::new(), Weights::default());
        for record in &self.tensors {
            bytes.resize(record.bytes(), 0);
            file.seek(SeekFrom::Start(record.offset))?;
            file.read_exact(&mut bytes)?;
            checksum.update(&bytes);
            weights.add(record, bytes.as_chunks().0);
        }
        let is_whole = checksum.finalize() == self.crc32;
        is_whole.then_some(weights).ok_or_else(|| io::Error::other("it is damaged"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn listing(tensor: Value) -> ExternalWeights {
        let listed = json!({"file": "model.safetensors", "crc32": 0, "tensors": [tensor]});
        serde_json::from_value(listed).unwrap()
    }

    fn weights_of(tensor: Value) -> Weights {
        let mut weights = Weights::default();
        weights.add(&listing(tensor).tensors[0], &[63.0, 1.0, 2.0, 126.0].map(f32::to_le_bytes));
        weights
    }

    #[test]
    fn a_tensor_of_version_1_stays_in_floats() {
        let weights = weights_of(json!({"input": "w", "offset": 0, "shape": [1, 4]}));
        assert!(matches!(
            weights.inputs().collect::<Vec<_>>()[..],
            [Input { name: "w", shape: [1, 4], values: Values::Floats([63.0, 1.0, 2.0, 126.0]) }]
        ));
    }

    #[test]
    fn a_matrix_with_levels_is_turned_and_has_its_scales_beside_it() {
        let tensor = json!({"input": "w", "offset": 0, "shape": [2, 2], "levels": true});
        assert!(matches!(
            weights_of(tensor).inputs().collect::<Vec<_>>()[..],
            [
                Input { name: "w", shape: [2, 2], values: Values::Levels([63, 1, 1, 63]) },
                Input { name: "w.scale", shape: [2], values: Values::Floats([1.0, 2.0]) },
            ]
        ));
    }

    #[test]
    fn only_a_matrix_may_have_levels() {
        let is_taken = |shape: &[usize]| {
            let tensor = json!({"input": "w", "offset": 0, "shape": shape, "levels": true});
            listing(tensor).check().is_ok()
        };
        assert!(is_taken(&[2, 2]));
        assert!(!is_taken(&[4]) && !is_taken(&[0, 2]) && !is_taken(&[2, 2, 3]));
    }
}
