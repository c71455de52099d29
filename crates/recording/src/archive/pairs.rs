//! Which file of an archive's output is the result of which recording.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::ledger::{is_incidental, records_in};
use super::listing::Listing;

pub struct Pair {
    /// With the only channel that was read. `None` for a file that is no recording's result.
    pub input: Option<(PathBuf, Option<usize>)>,
    /// `None` for a recording that has no result.
    pub output: Option<PathBuf>,
}

impl Listing {
    /// Every recording, and every file of the output. With no ledger, they are paired by name.
    pub fn pairs(&self, ledger: Option<&Path>) -> Result<Vec<Pair>> {
        let usual = Some(self.usual_ledger()?).filter(|path| path.exists());
        let records = ledger.or(usual.as_deref()).map(records_in).transpose()?.unwrap_or_default();
        let outputs: HashMap<_, _> = records.iter().map(|one| (&*one.input, &one.output)).collect();
        let (folder, mut files) = (self.folder(), BTreeSet::new());
        let walk = WalkDir::new(&folder).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !is_incidental(entry.file_name())) {
            files.extend(
                Some(entry?).filter(|one| !one.file_type().is_dir()).map(|one| one.into_path()),
            );
        }
        let mut pairs = Vec::new();
        for one in &self.recordings {
            let name = outputs.get(&*one.name.to_string_lossy()).map_or(&*one.output, Path::new);
            pairs.push(Pair {
                input: Some((one.path.clone(), one.channel)),
                output: files.take(&folder.join(name)),
            });
        }
        pairs.extend(files.into_iter().map(|stray| Pair { input: None, output: Some(stray) }));
        Ok(pairs)
    }
}
