//! Weights that stay in their publishers' files, and enter a graph as inputs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;

use crate::backend::flexible::{Input, Values};
use crate::pack::require;
use crate::published::{PublishedFile, STUDIO, Unusable};

/// A file of the published model `studio`, and what a graph takes from it.
#[derive(Deserialize)]
pub struct Lender {
    file: String,
    /// Of the tensors' bytes in order. A SHA-256 would take longer than all the rest of a start.
    crc32: u32,
    tensors: Vec<Loan>,
}

#[derive(Deserialize)]
struct Loan {
    input: String,
    offset: u64,
    shape: Vec<usize>,
}

impl Loan {
    fn bytes(&self) -> usize {
        self.shape.iter().fold(size_of::<f32>(), |bytes, &size| bytes.saturating_mul(size))
    }
}

/// The tensors of one lender, in memory.
pub struct Borrowed(Vec<(String, Vec<usize>, Vec<f32>)>);

impl Borrowed {
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let tensors = self.0.iter();
        tensors.map(|(name, shape, values)| Input { name, shape, values: Values::Floats(values) })
    }
}

impl Lender {
    fn published(&self) -> Option<&'static PublishedFile> {
        STUDIO.files.iter().find(|file| file.path == self.file)
    }

    pub fn check(&self) -> Result<(), String> {
        let unknown = || format!("{:?} is not a file of the model {}", self.file, STUDIO.name);
        let bytes = self.tensors.iter().map(Loan::bytes).fold(0, usize::saturating_add);
        let most = self.published().ok_or_else(unknown)?.bytes;
        require(bytes as u64 <= most, "it takes more from a file than the file holds")
    }

    pub fn borrow(&self) -> Result<Borrowed, Unusable> {
        let path = STUDIO.folder().join(&self.file);
        self.read(&path).map_err(|cause| Unusable { model: STUDIO.name, path, cause })
    }

    fn read(&self, path: &Path) -> io::Result<Borrowed> {
        self.published().expect("the manifest was checked").check_size(path)?;
        let (mut file, mut checksum) = (File::open(path)?, crc32fast::Hasher::new());
        let (mut bytes, mut tensors) = (Vec::new(), Vec::new());
        for loan in &self.tensors {
            bytes.resize(loan.bytes(), 0);
            file.seek(SeekFrom::Start(loan.offset))?;
            file.read_exact(&mut bytes)?;
            checksum.update(&bytes);
            let values = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            tensors.push((loan.input.clone(), loan.shape.clone(), values));
        }
        let is_whole = checksum.finalize() == self.crc32;
        is_whole.then_some(Borrowed(tensors)).ok_or_else(|| io::Error::other("it is damaged"))
    }
}
