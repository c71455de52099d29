//! Spans in a table. Every row and column is used, or is known to decide nothing.

use anyhow::{Context, Result, bail, ensure};

use super::entry::{self, Entry};
use super::label;
use super::time::is_time;
use crate::table::Separator::Spaces;
use crate::table::{DELIMITERS, Row, TAB, Table, is_named};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Start,
    End,
    Duration,
    Action,
    Speaker,
    File,
    Channel,
    Note,
    RowNumber,
}

/// What each column may be called. `id` is left out, since it may be a recording's.
const NAMES: [(Column, &[&str]); 9] = [
    (Column::Start, &["start", "start time", "begin", "onset", "from"]),
    (Column::End, &["end", "end time", "stop", "to"]),
    (Column::Duration, &["duration", "length"]),
    (Column::Action, &["action", "voice", "label", "treatment"]),
    (Column::Speaker, &["speaker", "speaker id"]),
    (Column::File, &["file", "file name", "file id", "recording", "recording id", "path"]),
    (Column::Channel, &["channel"]),
    (Column::Note, &["note", "comment", "remark", "reason", "text", "transcript", "confidence"]),
    // Data frames save their index with no name.
    (Column::RowNumber, &["", "no", "row", "index"]),
];
/// Units, and the plural.
const ENDINGS: [&str; 4] = ["", "s", "sec", "seconds"];
/// As Audacity saves its labels.
const WITHOUT_HEADER: [Column; 3] = [Column::Start, Column::End, Column::Action];

fn column_of(cell: &str) -> Option<Column> {
    let is_called = |name: &&str| ENDINGS.iter().any(|end| is_named(cell, &format!("{name}{end}")));
    NAMES.iter().find(|(_, names)| names.iter().any(is_called)).map(|named| named.0)
}

fn is_header(cells: &[String]) -> bool {
    let has = |column| cells.iter().any(|cell| column_of(cell) == Some(column));
    has(Column::Start)
        && (has(Column::End) || has(Column::Duration))
        && (has(Column::Action) || has(Column::Speaker))
}

pub fn entries(text: &str) -> Result<Vec<Entry>> {
    let with = |separators| Table::with_header(text, separators, is_header);
    if let Some(table) = [DELIMITERS, &[Spaces(2)], &[Spaces(1)]].into_iter().find_map(with) {
        return under_header(&table);
    }
    let starts_with_time =
        text.trim_start().trim_start_matches('"').starts_with(|c: char| c.is_ascii_digit());
    ensure!(starts_with_time, "no header has start, end or duration, and action or speaker");
    let labels =
        Table::without_header(text, TAB).body()?.into_iter().filter(|row| !is_band(&row.1));
    labels
        .map(|row| entry(row, &WITHOUT_HEADER.map(Some), &[]).and_then(label::explained))
        .collect()
}

/// Audacity follows a label with the frequencies that were selected. A span covers them all.
fn is_band(cells: &[String]) -> bool {
    let is_hertz = |cell: &String| cell.replace(',', ".").parse::<f64>().is_ok();
    matches!(cells, [mark, low, high] if mark == "\\" && is_hertz(low) && is_hertz(high))
}

fn under_header(table: &Table) -> Result<Vec<Entry>> {
    let (header, body) = (table.header(), table.body()?);
    for (line, cells) in table.above_header() {
        let text = cells.join(" ");
        let is_span = cells.iter().filter(|cell| is_time(cell)).count() >= 2
            || (entry::words(&text).any(entry::is_mute) && text.contains(char::is_numeric));
        ensure!(!is_span, "line {line} looks like a span, and is above the header");
    }
    let columns: Vec<_> = header.iter().map(|cell| column_of(cell)).collect();
    for (place, column) in columns.iter().enumerate() {
        if !matches!(column, None | Some(Column::Note | Column::RowNumber))
            && let Some(earlier) = columns[..place].iter().position(|other| other == column)
        {
            bail!("the columns {:?} and {:?} mean the same", header[earlier], header[place]);
        }
    }
    body.into_iter().map(|row| entry(row, &columns, header)).collect()
}

fn entry((line, cells): Row, columns: &[Option<Column>], header: &[String]) -> Result<Entry> {
    let mut entry = Entry { line, ..Entry::default() };
    for (place, cell) in cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        match columns.get(place).copied().flatten() {
            Some(Column::Start) => entry.start = cell,
            Some(Column::End) => entry.end = cell,
            Some(Column::Duration) => entry.duration = cell,
            Some(Column::Action) => entry.action = cell,
            Some(Column::Speaker) => entry.speaker = cell,
            Some(Column::File) => entry.file = cell,
            Some(Column::Channel) => {
                entry.channel = entry::channel(&cell).with_context(|| format!("line {line}"))?;
            }
            Some(Column::Note) => entry.notes.push(cell),
            Some(Column::RowNumber) if cell.parse::<u64>().is_ok() => {}
            _ => match header.get(place).filter(|name| !name.is_empty()) {
                Some(name) => bail!(
                    "line {line} has {cell:?} in the unknown column {name:?}; call that action, \
                     speaker, file or channel, or note if it decides nothing"
                ),
                None => {
                    bail!("line {line} has {cell:?} in column {}, which needs a name", place + 1)
                }
            },
        }
    }
    Ok(entry)
}
