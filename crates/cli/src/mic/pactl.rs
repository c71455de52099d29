//! Asks PulseAudio or PipeWire through `pactl`.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// Those that stop the microphone.
pub const STOP_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
pub const MISSING: &str = "cannot run pactl, which is in Debian's pulseaudio-utils";

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new("pactl");
    // Its output is translated. In a group of its own, a second Ctrl-C does not stop it half-way.
    command.args(arguments).env("LC_ALL", "C").process_group(0);
    command
}

pub fn run(arguments: &[&str]) -> Result<String> {
    let output = loop {
        let output = command(arguments).output().context(MISSING)?;
        // Ctrl-C still reaches a child that has yet to leave our group, and so has done nothing.
        if !output.status.signal().is_some_and(|signal| STOP_SIGNALS.contains(&signal)) {
            break output;
        }
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().next().unwrap_or_default();
    ensure!(output.status.success(), "PulseAudio or PipeWire cannot be used: {cause}");
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

/// Each row starts with an index. A device's name comes next, or the index of a stream's device.
pub fn list(kind: &str) -> Result<Vec<Vec<String>>> {
    let table = run(&["list", "short", kind])?;
    let rows = table.lines().map(|line| line.split('\t').map(String::from).collect::<Vec<_>>());
    Ok(rows.filter(|row| row.len() > 2).collect())
}

/// A stream that records.
pub struct Recorder {
    pub index: String,
    /// The source's name, if it has one yet.
    pub source: Option<String>,
    details: String,
}

impl Recorder {
    pub fn all() -> Result<Vec<Self>> {
        let listing = format!("\n{}", run(&["list", "source-outputs"])?);
        let sources = list("sources")?;
        let recorders = listing.split("\nSource Output #").skip(1).map(|details| {
            let source = sources.iter().find(|row| field(details, "Source: ") == Some(&row[0]));
            Self {
                index: details.lines().next().unwrap_or_default().into(),
                source: source.map(|row| row[1].clone()),
                details: details.into(),
            }
        });
        Ok(recorders.collect())
    }

    /// The index of the module that it belongs to.
    pub fn module(&self) -> Option<&str> {
        field(&self.details, "Owner Module: ")
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        field(&self.details, &format!("{name} = \""))?.strip_suffix('"')
    }

    /// It fails if the stream has ended, or its program forbids moving it.
    pub fn move_to(&self, source: &str) -> Result<()> {
        run(&["move-source-output", &self.index, source]).map(drop)
    }
}

fn field<'a>(details: &'a str, label: &str) -> Option<&'a str> {
    details.lines().find_map(|line| line.trim_start().strip_prefix(label))
}
