//! Text files, in whatever encoding and with whatever line ends they were saved.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use encoding_rs::{Encoding, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::line_at;
use crate::read::open_or_stdin;

const MOST_MIB: u64 = 256;

/// A byte order mark overrules `encoding`. With neither, the bytes should be UTF-8.
pub fn decoded(file: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true).build(file)
}

fn read_bytes(path: &Path, encoding: Option<&'static Encoding>) -> Result<Vec<u8>> {
    let (file, most) = (open_or_stdin(path)?, MOST_MIB << 20);
    let mut bytes = Vec::new();
    let is_short = file.metadata()?.len() <= most
        && decoded(file, encoding).take(most + 1).read_to_end(&mut bytes)? as u64 <= most;
    ensure!(is_short, "it is over the limit of {MOST_MIB} MiB");
    Ok(bytes)
}

fn with_line_feeds(text: &str) -> String {
    let text = text.trim_end_matches('\u{1a}');
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

/// The whole text, with every line ended by a line feed alone.
#[cfg_attr(not(feature = "text"), expect(dead_code))]
pub fn read_prose(path: &Path, encoding: Option<&'static Encoding>) -> Result<String> {
    let advice = "name its encoding, as in --encoding windows-1252";
    let text = String::from_utf8(read_bytes(path, encoding)?).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        anyhow!("line {line} is not UTF-8; {advice}")
    })?;
    ensure!(!text.contains('\0'), "it is not UTF-8 text; if it is UTF-16, use --encoding utf-16le");
    Ok(with_line_feeds(&text))
}

/// The same for names and numbers. A wrong guess at their encoding shows as a name that is unknown.
pub fn read_list(path: &Path) -> Result<String> {
    let text = String::from_utf8(read_bytes(path, None)?)
        .unwrap_or_else(|error| WINDOWS_1252.decode(error.as_bytes()).0.into_owned());
    ensure!(!text.contains('\0'), "it is not text; save it as CSV or plain text, in UTF-8");
    // Files that were joined keep their marks.
    Ok(with_line_feeds(&text).replace(['\u{feff}', '\u{200b}'], ""))
}

/// The lines that are not blank, trimmed.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}
