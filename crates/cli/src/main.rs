//! `speech-privacy`: runs recordings through the plugin's elements.

mod anonymize;
mod archive;
mod containers;
#[cfg(feature = "models")]
mod models;
mod pipeline;
mod progress;
mod read;
mod segments;
mod tables;
#[cfg(feature = "text")]
mod text;
mod video;
mod write;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Change the voice in a recording, a video or a whole archive, and drop the tags
    Anonymize(Box<anonymize::Arguments>),
    /// Release what sentences mean under local differential privacy, and learn from releases
    #[cfg(feature = "text")]
    #[command(subcommand)]
    Text(Box<text::Command>),
    /// List, download and verify the models that are not compiled in
    #[cfg(feature = "models")]
    #[command(subcommand)]
    Models(models::Command),
}

fn run(command: Command) -> Result<ExitCode> {
    // With a handler, a write past the limit on file size is an error like any other.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    match command {
        Command::Anonymize(arguments) => {
            gst::init().context("cannot start GStreamer")?;
            gstspeechprivacy::plugin_register_static()?;
            anonymize::run(&arguments)
        }
        #[cfg(feature = "text")]
        Command::Text(command) => command.run().map(|()| ExitCode::SUCCESS),
        #[cfg(feature = "models")]
        Command::Models(command) => command.run().map(|()| ExitCode::SUCCESS),
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("speech-privacy: {error:#}");
            ExitCode::FAILURE
        }
    }
}
