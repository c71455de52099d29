//! `speech-privacy mic`: a virtual microphone for any call program.

mod guard;
mod meter;
mod pactl;
mod route;
pub mod server;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use speech_privacy_anonymizer::{Method, Session, Settings};

use self::meter::Meter;
use self::route::{Destination, PREVIEW, Route};
use self::server::DESCRIPTION;
use crate::settings::{self, Property};
use crate::terminal::say;

const LONGEST_DELAY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Arguments {
    /// How to change the voice
    #[arg(long, value_parser = settings::method(), default_value = "vae")]
    method: Method,

    /// Set a property of the method's element, such as voice=warm; may be repeated
    #[arg(long = "set", value_name = "PROPERTY=VALUE")]
    properties: Vec<Property>,

    /// The real microphone, as `pactl list short sources` names it [default: the server's]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,

    /// Speak for five seconds, and hear what others would; no virtual microphone is made
    #[arg(long)]
    preview: bool,

    /// Remove a virtual microphone that was left silent
    #[arg(long, exclusive = true)]
    remove: bool,
}

const STILL_HEARD: &str = "a program still records from the virtual microphone, and without it \
    would get your real voice. It stays, silent: end the call, then run `speech-privacy mic --remove`";

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.preview || !server::is_fed()?, "the virtual microphone is already running");
    if arguments.remove {
        ensure!(!server::is_heard()?, STILL_HEARD);
        return server::remove();
    }
    let settings = settings::with(Settings::of(arguments.method), &arguments.properties)?;
    // It names a bad setting before any device is made, and keeps the model loaded.
    let session = Session::new(&settings)?;
    ensure!(
        session.max_delay() <= LONGEST_DELAY,
        "this model holds sound for seconds, which no call can bear"
    );
    gstspeechprivacy::plugin_register_static()?;
    let element = settings::element(&settings)?;
    let microphone = server::real_microphone(arguments.source.as_deref())?;

    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in pactl::STOP_SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&is_stopped))?;
    }
    if arguments.preview {
        let route = Route::new(&microphone, element, Destination::Preview)?;
        eprintln!("Speak for {} seconds, then listen.", PREVIEW.seconds());
        return route.play_until(&Meter::new(), &is_stopped);
    }
    let route = Route::new(&microphone, element, Destination::VirtualMicrophone)?;
    server::remember_microphone(&microphone);
    let played = server::create().and_then(|()| {
        let name = settings::element_name(arguments.method);
        eprintln!(
            "Choose \"{DESCRIPTION}\" as the call's microphone. It is {microphone} through {name}."
        );
        eprintln!("Ctrl-C stops it.");
        play_guarded(route, &microphone, &is_stopped)
    });
    played.and(withdraw())
}

/// The route and the guard each stop the other.
fn play_guarded(route: Route, microphone: &str, is_stopped: &AtomicBool) -> Result<()> {
    let meter = Meter::new();
    let stop = |result: Result<()>| {
        is_stopped.store(true, Ordering::Relaxed);
        result
    };
    std::thread::scope(|scope| {
        let guard = scope.spawn(|| stop(guard::keep_recorders(microphone, &meter, is_stopped)));
        let played = stop(route.play_until(&meter, is_stopped));
        played.and(guard.join().expect("the guard does not panic"))
    })
}

fn withdraw() -> Result<()> {
    if server::is_heard()? {
        say(STILL_HEARD);
        return Ok(());
    }
    server::remove()
}
