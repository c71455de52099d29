//! `speech-privacy`: arguments, messages and progress, and the virtual microphone.

mod anonymize;
mod check;
mod choice;
mod detection;
mod doctor;
mod manuals;
mod mic;
#[cfg(feature = "models")]
mod models;
mod published;
mod scan;
mod settings;
mod terminal;
#[cfg(feature = "text")]
mod text;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

const ABOUT: &str = "Makes a speaker harder to recognize, in recordings and calls";
const LIMITS: &str = "It does not make anyone anonymous: given a minute of speech and another \
    recording of the speaker, an attacker can often still tell who it is. The words remain too, unless they are redacted.";
const LANGUAGES: &str = "Languages: the live models (vae and gan) work only in English, and \
    model=studio in others too, where it hides less. \
    Pitch standardization works in any language, but does not hide who is speaking.";

fn caveats() -> String {
    format!("{LIMITS}\n\n{LANGUAGES}")
}

#[derive(Parser)]
#[command(version, about = ABOUT, after_help = caveats())]
enum Command {
    /// Change the voice in a recording, a video or a whole archive, and drop the tags
    #[command(after_help = caveats())]
    Anonymize(Box<anonymize::Arguments>),
    /// List the talkers, names and numbers of a recording, for Audacity and --segments
    Scan(scan::Arguments),
    /// Look for what a result should not have, before it is published
    Check(check::Arguments),
    /// Give call programs a microphone that speaks in a pseudo-voice
    #[command(after_help = caveats())]
    Mic(mic::Arguments),
    /// Release what sentences mean under local differential privacy, and learn from releases
    #[cfg(feature = "text")]
    #[command(subcommand)]
    Text(Box<text::Command>),
    /// List, download and verify the models that are not compiled in
    #[cfg(feature = "models")]
    #[command(subcommand)]
    Models(models::Command),
    /// Say what is installed, whether this machine keeps up, and how to mend what is wrong
    Doctor,
    /// Print the man page, or a shell's completions
    Generate { manual: manuals::Manual },
}

fn run(command: Command) -> Result<ExitCode> {
    // With a handler, a write past the limit on file size is an error like any other.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    let start_gstreamer = || gst::init().context("cannot start GStreamer");
    match command {
        Command::Anonymize(arguments) => {
            return start_gstreamer().and_then(|()| anonymize::run(&arguments));
        }
        Command::Check(arguments) => {
            return start_gstreamer().and_then(|()| check::run(&arguments));
        }
        Command::Scan(arguments) => start_gstreamer().and_then(|()| scan::run(&arguments))?,
        Command::Doctor => return start_gstreamer().and_then(|()| doctor::run()),
        Command::Mic(arguments) => start_gstreamer().and_then(|()| mic::run(&arguments))?,
        Command::Generate { manual } => manual.print(Command::command())?,
        #[cfg(feature = "text")]
        Command::Text(command) => command.run()?,
        #[cfg(feature = "models")]
        Command::Models(command) => command.run()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        terminal::say(format!("{error:#}"));
        ExitCode::FAILURE
    })
}
