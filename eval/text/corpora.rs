//! The corpora, in their publishers' layouts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub struct Example {
    /// A sentence, or a pair of them.
    pub texts: Vec<String>,
    pub label: String,
}

pub struct Corpus {
    pub name: &'static str,
    pub examples: Vec<Example>,
}

/// One of Snips' files is not valid UTF-8.
fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// These files have stray quotes, so only tabs and line feeds mean anything.
fn tabbed(path: &Path, example: impl Fn(&str) -> Option<Example>) -> Result<Vec<Example>> {
    let text = read(path)?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let rows = lines.filter(|(_, line)| !line.starts_with("Quality\t"));
    rows.map(|(number, line)| {
        example(line).with_context(|| format!("line {number} of {path:?} lacks a column"))
    })
    .collect()
}

pub fn sentiment(folder: &Path) -> Result<Vec<Corpus>> {
    let example = |line: &str| {
        let (text, label) = line.trim_end().rsplit_once('\t')?;
        Some(Example { texts: vec![text.trim().into()], label: label.into() })
    };
    let corpus = |(name, stem)| {
        Ok(Corpus {
            name,
            examples: tabbed(&folder.join(format!("{stem}_labelled.txt")), example)?,
        })
    };
    [("IMDb", "imdb"), ("Amazon", "amazon_cells"), ("Yelp", "yelp")]
        .into_iter()
        .map(corpus)
        .collect()
}

pub fn mrpc(folder: &Path) -> Result<Vec<Corpus>> {
    let example = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [label, _, _, first, second] => {
            Some(Example { texts: vec![first.into(), second.into()], label: label.into() })
        }
        _ => None,
    };
    let mut examples = tabbed(&folder.join("msr_paraphrase_train.txt"), example)?;
    examples.extend(tabbed(&folder.join("msr_paraphrase_test.txt"), example)?);
    Ok(vec![Corpus { name: "MRPC", examples }])
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn snips_examples(text: &str) -> Option<Vec<Example>> {
    let mut examples = Vec::new();
    for (intent, utterances) in serde_json::from_str::<Value>(text).ok()?.as_object()? {
        for utterance in utterances.as_array()? {
            let pieces = utterance["data"].as_array()?.iter().map(|piece| piece["text"].as_str());
            examples.push(Example {
                texts: vec![pieces.collect::<Option<_>>()?],
                label: intent.clone(),
            });
        }
    }
    Some(examples)
}

/// The publisher keeps each intent in a folder of its own.
pub fn intents(folder: &Path) -> Result<Vec<Corpus>> {
    let all = files_in(folder).flat_map(|path| files_in(&path).chain([path]));
    let mut paths: Vec<_> =
        all.filter(|path| path.to_string_lossy().ends_with("_full.json")).collect();
    ensure!(!paths.is_empty(), "{folder:?} holds no train_*_full.json");
    paths.sort();
    let mut examples = Vec::new();
    for path in paths {
        let read = snips_examples(&read(&path)?);
        examples.extend(read.with_context(|| format!("{path:?} is not in Snips' format"))?);
    }
    Ok(vec![Corpus { name: "Intents", examples }])
}
