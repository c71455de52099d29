//! Spans from RTTM, or from a table.

use anyhow::{Context, Result, bail, ensure};

use super::time::Notation;
use super::{Action, Role, Span};
use crate::tables::{self, Row, numbered_lines};

/// What each column may be called. A row has its cells in this order.
const COLUMNS: [&[&str]; 6] = [
    &["start", "start time", "begin", "onset", "from"],
    &["end", "end time", "stop", "to"],
    &["duration", "length"],
    &["action", "voice", "label"],
    &["speaker"],
    &["file", "file name", "recording"],
];
const UNITS: [&str; 3] = ["s", "sec", "seconds"];

fn rttm_rows(text: &str, voices: &[String]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (line, words) in numbered_lines(text).filter(|(_, line)| !line.starts_with([';', '#'])) {
        let fields: Vec<_> = words.split_whitespace().collect();
        match fields[..] {
            [kind, ..] if kind.eq_ignore_ascii_case("SPKR-INFO") => {}
            [kind, file, _, start, duration, _, _, name, ..]
                if kind.eq_ignore_ascii_case("SPEAKER") && fields.len() <= 10 =>
            {
                let [file, name] =
                    [file, name].map(|field| if field == "<NA>" { "" } else { field });
                let (action, speaker) =
                    if named_action(name, voices).is_some() { (name, "") } else { ("", name) };
                rows.push((
                    line,
                    [start, "", duration, action, speaker, file].map(String::from).into(),
                ));
            }
            _ => bail!("line {line} is not an RTTM line of type SPEAKER, with 8 to 10 fields"),
        }
    }
    Ok(rows)
}

fn table_rows(text: &str) -> Result<Vec<Row>> {
    let column_of = |cell: &str| {
        let is_called = |name: &&str| {
            let mut spellings = UNITS.iter().map(|unit| format!("{name} {unit}"));
            tables::is_named(cell, name) || spellings.any(|name| tables::is_named(cell, &name))
        };
        COLUMNS.iter().position(|names| names.iter().any(is_called))
    };
    let is_header = |cells: &[String]| {
        let has = |column| cells.iter().any(|cell| column_of(cell) == Some(column));
        has(0) && (has(1) || has(2)) && (has(3) || has(4))
    };
    let Some(table) = tables::with_header(text, is_header) else {
        // As Audacity saves its labels.
        let starts_with_time =
            text.trim_start().trim_start_matches('"').starts_with(|c: char| c.is_ascii_digit());
        ensure!(starts_with_time, "no header has start, end or duration, and action or speaker");
        return tables::without_header(text, b'\t').rows(&[
            Some(0),
            Some(1),
            None,
            Some(2),
            None,
            None,
        ]);
    };
    let mut places = [None; COLUMNS.len()];
    for (place, cell) in table.header().iter().enumerate() {
        if let Some(earlier) = column_of(cell).and_then(|column| places[column].replace(place)) {
            bail!("the columns {:?} and {cell:?} mean the same", table.header()[earlier]);
        }
    }
    table.rows(&places)
}

fn named_action(word: &str, voices: &[String]) -> Option<Action> {
    Some(match word.to_lowercase().as_str() {
        "keep" => Action::Keep,
        "mute" => Action::Mute,
        "anonymize" | "anonymise" => Action::Anonymize(Role::Usual),
        word => Action::Anonymize(Role::Voice(
            voices.iter().find(|v| v.to_lowercase() == word)?.clone(),
        )),
    })
}

/// A misspelt `mute` must not pass for a speaker, so only the speaker column takes any word.
fn action(word: &str, speaker: &str, voices: &[String]) -> Result<Action> {
    let speaker = speaker.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    match named_action(word, voices) {
        None if !word.is_empty() => {
            let known: String = voices.iter().map(|voice| format!("{voice}, ")).collect();
            bail!("{word:?} is not one of {known}anonymize, mute or keep")
        }
        None if ["mute", "keep"].contains(&speaker.as_str()) => action(&speaker, "", voices),
        None | Some(Action::Anonymize(Role::Usual)) if !speaker.is_empty() => {
            Ok(Action::Anonymize(Role::Speaker(super::comparable(&speaker))))
        }
        named => named.context("it has no action or speaker"),
    }
}

/// Each with the name of its recording.
pub fn spans(text: &str, voices: &[String]) -> Result<Vec<(String, Span)>> {
    let is_rttm = numbered_lines(text).any(|(_, line)| {
        let mut fields = line.split_whitespace();
        fields.next().is_some_and(|kind| kind.eq_ignore_ascii_case("SPEAKER"))
            && line.contains("<NA>")
    });
    let rows = if is_rttm { rttm_rows(text, voices)? } else { table_rows(text)? };
    let notation = Notation::of(rows.iter().flat_map(|(_, cells)| &cells[..3]));
    let span = |line: usize, cells: &[String]| {
        let [start, end, duration, word, speaker, file] = cells else { unreachable!() };
        let start = notation.seconds(start)?;
        let end = match end.as_str() {
            "" => start + notation.seconds(duration)?,
            end => notation.seconds(end)?,
        };
        let action = action(word, speaker, voices)?;
        // Diarizers write empty turns, but an empty mute is a mistake.
        ensure!(
            start < end || (start == end && action != Action::Mute),
            "it does not end after its start"
        );
        Ok((file.clone(), Span { line, start, end, action }))
    };
    rows.iter()
        .map(|(line, cells)| span(*line, cells).with_context(|| format!("line {line}")))
        .collect()
}
