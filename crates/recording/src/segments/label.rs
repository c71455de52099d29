//! Audacity's labels as `scan` writes them: `speaker 2`, or `mute (number, channel 1)`.

use anyhow::{Context, Result, ensure};

use super::entry::{self, Entry};
use crate::span::Channel;

const SPEAKER: &str = "speaker ";
const CHANNEL: &str = "channel ";

pub fn speaker(index: usize) -> String {
    format!("{SPEAKER}{}", index + 1)
}

pub fn line(start: f64, end: f64, action: &str, reason: Option<&str>, channel: Channel) -> String {
    let channel = if let Channel::One(index) = channel { Some(index + 1) } else { None };
    let channel = channel.map(|number| format!("{CHANNEL}{number}"));
    let remarks: Vec<_> = reason.into_iter().chain(channel.as_deref()).collect();
    let remarks =
        if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    format!("{start:.3}\t{end:.3}\t{action}{remarks}")
}

/// Takes apart the label that stands in `entry` as its action.
pub(super) fn explained(mut entry: Entry) -> Result<Entry> {
    let label = std::mem::take(&mut entry.action).to_lowercase().replace(char::is_whitespace, " ");
    let parts = label.strip_suffix(')').and_then(|open| open.split_once('('));
    let (action, remarks) =
        parts.map_or((&*label, ""), |(action, remarks)| (action.trim(), remarks));
    let line = entry.line;
    for remark in remarks.split(',').map(str::trim) {
        match remark.strip_prefix(CHANNEL) {
            Some(number) => {
                entry.channel =
                    entry::channel(number.trim()).with_context(|| format!("line {line}"))?
            }
            None => entry.notes.push(remark.into()),
        }
    }
    // Such a remark may be meant to keep less.
    ensure!(
        action != "keep" || entry.notes.iter().all(String::is_empty),
        "line {line}: keep takes no remark but a channel, as in keep (channel 1)"
    );
    *(if action.starts_with(SPEAKER) { &mut entry.speaker } else { &mut entry.action }) =
        action.into();
    Ok(entry)
}
