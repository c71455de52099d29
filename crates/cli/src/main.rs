//! `speech-privacy`: runs recordings through the plugin's elements.

mod anonymize;
mod method;
mod pipeline;
mod progress;
mod property;
mod read;
mod write;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Change the voice in a recording, and drop its tags
    Anonymize(anonymize::Arguments),
}

fn run(command: Command) -> Result<()> {
    // With a handler, a write past the limit on file size is an error like any other.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    gst::init().context("cannot start GStreamer")?;
    gstspeechprivacy::plugin_register_static()?;
    match command {
        Command::Anonymize(arguments) => anonymize::run(&arguments),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("speech-privacy: {error:#}");
            ExitCode::FAILURE
        }
    }
}
