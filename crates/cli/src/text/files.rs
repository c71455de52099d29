//! Text in and out, where `-` is standard input or output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::write::Draft;

const MOST_MIB: u64 = 256;
const MOST_LINE_MIB: u64 = 1;

fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name_of(input: &Path) -> String {
    if is_standard(input) { "standard input".into() } else { format!("{input:?}") }
}

fn open(path: &Path) -> io::Result<File> {
    if is_standard(path) {
        Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
    } else {
        File::open(path)
    }
}

/// A byte order mark overrules `encoding`. With neither, the bytes should be UTF-8.
fn decoded(file: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true).build(file)
}

/// The whole text, with every line ended by a line feed alone.
pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<String> {
    let (file, most) = (open(path)?, MOST_MIB << 20);
    let mut bytes = Vec::new();
    let is_short = file.metadata()?.len() <= most
        && decoded(file, encoding).take(most + 1).read_to_end(&mut bytes)? as u64 <= most;
    ensure!(is_short, "it is over the limit of {MOST_MIB} MiB");
    let advice = "name its encoding, as in --encoding windows-1252";
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        anyhow!("line {} is not UTF-8; {advice}", valid.split(|&byte| byte == b'\n').count())
    })?;
    ensure!(!text.contains('\0'), "it is not UTF-8 text; if it is UTF-16, use --encoding utf-16le");
    Ok(text
        .trim_end_matches('\u{1a}')
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// Hands on each line that is not blank, as soon as it arrives.
pub fn each_line(path: &Path, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let name = name_of(path);
    let file = open(path).with_context(|| format!("cannot read {name}"))?;
    let mut reader = BufReader::new(decoded(file, None));
    for number in 1u64.. {
        let (mut line, most) = (String::new(), MOST_LINE_MIB << 20);
        let place = || format!("line {number} of {name}");
        let length = reader.by_ref().take(most).read_line(&mut line).with_context(place)?;
        ensure!((length as u64) < most, "{} is over the limit of {MOST_LINE_MIB} MiB", place());
        if length == 0 {
            break;
        }
        if !line.trim().is_empty() {
            take(&line).with_context(place)?;
        }
    }
    Ok(())
}

/// A file appears whole or not at all. Unlike sound, text may also go to a terminal.
pub struct Output(Option<Draft>);

impl Output {
    /// Fails if `path` is one of `inputs`.
    pub fn start<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        if is_standard(path) && io::stdout().is_terminal() {
            return Ok(Self(None));
        }
        let draft = Draft::start(path)?;
        for input in inputs {
            let metadata =
                if is_standard(input) { open(input)?.metadata() } else { input.metadata() };
            metadata.map_or(Ok(()), |metadata| draft.ensure_spares(&metadata))?;
        }
        Ok(Self(Some(draft)))
    }

    pub fn finish(self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let write = |output: &mut dyn Write| {
            let mut output = BufWriter::new(output);
            lines.into_iter().try_for_each(|line| writeln!(output, "{line}"))?;
            output.flush()
        };
        let Some(draft) = self.0 else { return Ok(write(&mut io::stdout())?) };
        write(&mut draft.file()).with_context(|| draft.failure())?;
        draft.publish()
    }
}
