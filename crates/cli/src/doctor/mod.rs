//! `speech-privacy doctor`.

mod installed;
mod speed;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueEnum;
use speech_privacy_neural::published;

use crate::element::Method;

/// What was found and, unless it is good, how to mend it.
enum Finding {
    Good(String),
    /// Something that only some uses need.
    Lack(String, String),
    Fault(String, String),
}

pub fn run() -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    let mut tell = |finding| match finding {
        Finding::Good(fact) => writeln!(io::stdout(), "ok     {fact}"),
        Finding::Lack(fact, remedy) => writeln!(io::stdout(), "note   {fact}\n       {remedy}"),
        Finding::Fault(fact, remedy) => {
            status = ExitCode::FAILURE;
            writeln!(io::stdout(), "FAULT  {fact}\n       {remedy}")
        }
    };
    gst::init().context("cannot start GStreamer")?;
    let (version, gstreamer) = (env!("CARGO_PKG_VERSION"), gst::version_string());
    tell(Finding::Good(format!("speech-privacy {version} on {gstreamer}")))?;
    tell(installed::plugin())?;
    gstspeechprivacy::plugin_register_static()?;
    tell(installed::formats())?;
    tell(installed::microphone())?;
    published::ALL.iter().map(installed::model).try_for_each(&mut tell)?;
    tell(installed::backend())?;
    Method::value_variants().iter().copied().map(speed::check).try_for_each(&mut tell)?;
    Ok(status)
}
