//! The sentences in a file, and their labels.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use serde_json::Value;

use crate::tables::{self, Row, numbered_lines};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A sentence on each line
    Lines,
    Csv,
    Tsv,
    /// A JSON object on each line
    Jsonl,
}

#[derive(clap::Args)]
pub struct Source {
    /// The sentences, or - for standard input
    pub input: PathBuf,
    /// Otherwise it follows from the file's name, and is lines for any but .csv, .tsv and .jsonl
    #[arg(long)]
    format: Option<Format>,
    /// The column or key with the text, or its number in a table with no header [default: text]
    #[arg(long, visible_alias = "text-column")]
    column: Option<String>,
    /// The column or key with the label, or its number
    #[arg(long, value_name = "COLUMN")]
    pub label_column: Option<String>,
    /// Such as windows-1252, for a file that is not UTF-8 and has no byte order mark
    #[arg(long, value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).context("no encoding has that name")
}

pub struct Sentence {
    pub line: usize,
    pub text: String,
    pub label: Option<String>,
}

/// The cells of `columns`, which are all names, or all numbers from 1 in a table with no header.
/// `usual` is the delimiter that the file's name suggests.
fn table_rows(text: &str, columns: &[&str], usual: u8) -> Result<Vec<Row>> {
    let numbers: Vec<_> = columns.iter().map(|n| n.parse::<usize>().ok()?.checked_sub(1)).collect();
    if numbers.iter().all(Option::is_some) {
        return tables::without_header(text, usual).rows(&numbers);
    }
    let place =
        |header: &[String], name| header.iter().position(|cell| tables::is_named(cell, name));
    let table =
        tables::with_header(text, |row| columns.iter().all(|name| place(row, name).is_some()));
    let table = table.with_context(|| {
        format!("no header has the columns {columns:?}; name them, or give their numbers if there is no header")
    })?;
    for name in columns {
        let count = table.header().iter().filter(|cell| tables::is_named(cell, name)).count();
        ensure!(count <= 1, "{count} columns are named {name:?}");
    }
    table.rows(&columns.iter().map(|name| place(table.header(), name)).collect::<Vec<_>>())
}

fn json_row((number, line): (usize, &str), keys: &[&str]) -> Result<Row> {
    // The parser's own message might quote the text.
    let object: serde_json::Map<_, _> =
        serde_json::from_str(line.trim_start_matches('\u{feff}'))
            .map_err(|_| anyhow!("line {number} is not a JSON object"))?;
    let cell = |&key: &&str| {
        let alike =
            || object.iter().find(|(name, _)| tables::is_named(name, key)).map(|(_, value)| value);
        Ok(match object.get(key).or_else(alike) {
            None => bail!("line {number} has no {key:?}"),
            Some(Value::String(text)) => text.clone(),
            Some(Value::Null) => String::new(),
            Some(plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string(),
            Some(_) => bail!("{key:?} on line {number} is not text"),
        })
    };
    Ok((number, keys.iter().map(cell).collect::<Result<_>>()?))
}

impl Source {
    fn format(&self) -> Format {
        let extension = self.input.extension().unwrap_or_default().to_ascii_lowercase();
        self.format.unwrap_or(match extension.to_str() {
            Some("csv") => Format::Csv,
            Some("tsv" | "tab") => Format::Tsv,
            Some("jsonl" | "ndjson" | "json") => Format::Jsonl,
            // Only a table has columns.
            _ if self.column.is_some() || self.label_column.is_some() => Format::Tsv,
            _ => Format::Lines,
        })
    }

    fn rows(&self) -> Result<Vec<Row>> {
        let text = tables::read_prose(&self.input, self.encoding)?;
        let columns =
            [Some(self.column.as_deref().unwrap_or("text")), self.label_column.as_deref()];
        let columns: Vec<_> = columns.into_iter().flatten().collect();
        match self.format() {
            Format::Lines => {
                ensure!(self.column.is_none() && columns.len() == 1, "plain lines have no columns");
                Ok(numbered_lines(&text)
                    .map(|(number, line)| (number, vec![line.into()]))
                    .collect())
            }
            Format::Csv => table_rows(&text, &columns, b','),
            Format::Tsv => table_rows(&text, &columns, b'\t'),
            Format::Jsonl => numbered_lines(&text).map(|line| json_row(line, &columns)).collect(),
        }
    }

    fn sentences(&self) -> Result<Vec<Sentence>> {
        let (mut sentences, mut spellings) = (Vec::new(), HashMap::new());
        for (line, cells) in self.rows()? {
            let mut cells =
                cells.iter().map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" "));
            let (text, label) = (cells.next().unwrap_or_default(), cells.next());
            if text.is_empty() {
                eprintln!("speech-privacy: line {line} has no text, and is skipped");
                continue;
            }
            if let Some(label) = &label {
                ensure!(!label.is_empty(), "line {line} has no label");
                let first = spellings.entry(label.to_lowercase()).or_insert_with(|| label.clone());
                ensure!(first == label, "line {line} spells the label {first:?} as {label:?}");
            }
            sentences.push(Sentence { line, text, label });
        }
        ensure!(!sentences.is_empty(), "it holds no sentence");
        Ok(sentences)
    }

    pub fn read(&self) -> Result<Vec<Sentence>> {
        self.sentences()
            .with_context(|| format!("cannot read {}", crate::read::name_of(&self.input)))
    }
}
