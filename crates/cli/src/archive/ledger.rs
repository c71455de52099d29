//! The note in an output folder that says how its files were made.
//!
//! A file that is there counts as finished. That is only safe in a folder that this command filled,
//! with the same settings.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use speech_privacy_neural::read_text;
use walkdir::WalkDir;

use crate::anonymize::treatment::Treatment;
use crate::segments::Segments;
use crate::write::{Draft, remove_if_abandoned};

const FILE: &str = ".speech-privacy.json";
const FORMAT_VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;
/// These may differ between the machines that share a folder.
const LOCAL_PROPERTIES: [&str; 4] = ["model", "batch", "backend", "onnxruntime-path"];

pub fn entry(treatment: &Treatment, segments: &Segments) -> Value {
    let mut entry = treatment.settings();
    if let Some(properties) = entry["properties"].as_object_mut() {
        properties.retain(|name, _| !LOCAL_PROPERTIES.contains(&name.as_str()));
    }
    entry["format_version"] = json!(FORMAT_VERSION);
    entry["model"] = json!(treatment.model_sha256());
    entry["key"] = json!(treatment.casting.key_check());
    entry["kept_channels"] = json!(treatment.options.kept_channels);
    entry["segments"] = json!(format!("{:x}", Sha256::digest(json!(segments).to_string())));
    entry
}

/// Makes `folder` ready for a run with the settings in `entry`.
pub fn open(folder: &Path, entry: &Value) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot write {folder:?}"))?;
    // Another shard writes the note before any result, so the note is looked for last.
    let mut names = fs::read_dir(folder)?.flatten().map(|entry| entry.file_name());
    let is_empty =
        names.all(|name| name.as_encoded_bytes().starts_with(b".") || name == "lost+found");
    let path = folder.join(FILE);
    match read_text(&path, MOST_BYTES) {
        Ok(text) => {
            let found: Value =
                serde_json::from_str(&text).with_context(|| format!("{path:?} is damaged"))?;
            let mut fields = entry.as_object().into_iter().flatten();
            if let Some((name, _)) = fields.find(|&(name, value)| found[name] != *value) {
                bail!(
                    "{folder:?} was begun with other settings ({name}); use those, or a new folder"
                );
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            ensure!(
                is_empty,
                "{folder:?} holds files that this command did not make; use a new folder"
            );
            let draft = Draft::start(&path)?;
            writeln!(draft.file(), "{entry}").with_context(|| draft.failure())?;
            draft.publish()?;
        }
        Err(error) => return Err(error).with_context(|| format!("cannot read {path:?}")),
    }
    WalkDir::new(folder).into_iter().flatten().for_each(|entry| remove_if_abandoned(entry.path()));
    Ok(())
}
