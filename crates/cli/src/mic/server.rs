//! The virtual microphone's devices in PulseAudio or PipeWire, through `pactl`.
//!
//! They belong to the sound server. So if this process dies, they stay, and are silent.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// The null sink that the pseudo-voice is played into.
pub const FEED: &str = "speech_privacy_feed";
/// Call programs hide a sink's monitor, so this source repeats it.
const MICROPHONE: &str = "speech_privacy";
pub const DESCRIPTION: &str = "Speech privacy";

fn pactl(arguments: &[&str]) -> Result<String> {
    // In a group of its own, a second Ctrl-C does not stop it half-way.
    let output = Command::new("pactl").args(arguments).process_group(0).output();
    let output = output.context("cannot run pactl, which is in Debian's pulseaudio-utils")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().next().unwrap_or_default();
    ensure!(output.status.success(), "PulseAudio or PipeWire cannot be used: {cause}");
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

/// Each row starts with an index. A device's name comes next, or the index of a stream's device.
fn list(kind: &str) -> Result<Vec<Vec<String>>> {
    let table = pactl(&["list", "short", kind])?;
    let rows = table.lines().map(|line| line.split('\t').map(String::from).collect::<Vec<_>>());
    Ok(rows.filter(|row| row.len() > 2).collect())
}

fn index_of(name: &str, kind: &str) -> Result<Option<String>> {
    Ok(list(kind)?.into_iter().find(|row| row[1] == name).map(|mut row| row.remove(0)))
}

fn has_streams(name: &str, kind: &str, stream_kind: &str) -> Result<bool> {
    let Some(index) = index_of(name, kind)? else { return Ok(false) };
    Ok(list(stream_kind)?.iter().any(|row| row[1] == index))
}

/// Whether a program is recording from the virtual microphone.
pub fn is_heard() -> Result<bool> {
    has_streams(MICROPHONE, "sources", "source-outputs")
}

pub fn is_fed() -> Result<bool> {
    has_streams(FEED, "sinks", "sink-inputs")
}

/// The name of the source to listen to, which is never one of ours.
pub fn real_microphone(wanted: Option<&str>) -> Result<String> {
    let name = wanted.map_or_else(|| pactl(&["get-default-source"]), |name| Ok(name.into()))?;
    let sources = list("sources")?.into_iter().map(|mut row| row.remove(1));
    let others: Vec<_> = sources.filter(|source| !source.starts_with(MICROPHONE)).collect();
    ensure!(!others.is_empty(), "the sound server has no microphone");
    if !others.contains(&name) {
        bail!("cannot listen to {name:?}; give --source with one of {}", others.join(", "));
    }
    Ok(name)
}

/// Makes what an earlier run has not left, so that a call which still listens goes on.
pub fn create() -> Result<()> {
    let described = |kind, text| format!("{kind}_properties=\"device.description='{text}'\"");
    if index_of(FEED, "sinks")?.is_none() {
        let description = described("sink", "Speech privacy feed (not for playback)");
        let name = format!("sink_name={FEED}");
        // Without `norewinds`, an idle null sink holds two seconds.
        let format = "rate=48000 channels=1 channel_map=mono norewinds=1";
        pactl(&["load-module", "module-null-sink", &name, format, &description])?;
    }
    if index_of(MICROPHONE, "sources")?.is_none() {
        let names = format!("source_name={MICROPHONE} master={FEED}.monitor");
        pactl(&["load-module", "module-remap-source", &names, &described("source", DESCRIPTION)])?;
    }
    Ok(())
}

/// The source goes first: without its feed, the server would join it to a real microphone.
pub fn remove() -> Result<()> {
    let modules = list("modules")?;
    for argument in [format!("source_name={MICROPHONE}"), format!("sink_name={FEED}")] {
        for row in modules.iter().filter(|row| row[2].split(' ').any(|word| word == argument)) {
            pactl(&["unload-module", &row[0]])?;
        }
    }
    Ok(())
}
