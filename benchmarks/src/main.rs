//! Measures the plugin that GStreamer finds, and prints Markdown. `scripts/benchmark` sets it up.

mod endurance;
mod floor;
mod load;
mod rig;
mod speech;
mod speed;
mod stall;
mod trial;
mod usage;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(name = "scripts/benchmark")]
enum Command {
    /// Each element beside Rubber Band and GStreamer's pitch, at each rate and buffer size
    Speed(speed::Options),
    /// Many live streams in one process
    Load(load::Options),
    /// The delay in a live pipeline, before and after a stall
    Stall,
    /// One long stream, for `scripts/evaluate endurance`
    #[command(hide = true)]
    Endurance(endurance::Options),
    /// One run for `speed`, in a process of its own
    #[command(hide = true)]
    Trial { element: String, speech: PathBuf, rate_hz: u32, buffer_ms: u32 },
}

fn main() -> Result<()> {
    let command = Command::parse();
    gst::init()?;
    match command {
        Command::Speed(options) => speed::run(&options),
        Command::Load(options) => load::run(&options),
        Command::Stall => stall::run(),
        Command::Endurance(options) => endurance::run(&options),
        Command::Trial { element, speech, rate_hz, buffer_ms } => {
            trial::run(&element, &speech::Speech::read(&speech, rate_hz)?, buffer_ms)
        }
    }
}
