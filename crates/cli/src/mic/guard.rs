//! Keeps every recorder that was on the virtual microphone away from the real one.
//!
//! Both servers take a recorder along when its source stops being the default, even one that asked
//! for that source by name. They leave alone one that was moved to a source other than the default.
//! So each is pinned by such a move, which outlasts this process. One that is moved by hand, or by a
//! desktop's settings, is put back.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::meter::Meter;
use super::pactl::{self, Recorder};
use super::route::OWN_STREAM;
use super::server::{MICROPHONE, PINNED, Source, is_virtual};

const TICK: Duration = Duration::from_millis(50);
/// PipeWire sends no event when the virtual microphone's own stream is moved.
const BETWEEN_CHECKS: Duration = Duration::from_millis(500);
const TIME_TO_MOVE: Duration = Duration::from_millis(200);

/// Tells when a recorder starts or changes.
struct Events {
    pactl: Child,
    changes: Receiver<()>,
}

impl Events {
    fn subscribe() -> Result<Self> {
        let mut command = pactl::command(&["subscribe"]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut pactl = command.spawn().context(pactl::MISSING)?;
        let lines = BufReader::new(pactl.stdout.take().expect("it is piped")).lines();
        let (sender, changes) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            for _ in lines.map_while(Result::ok).filter(|line| line.contains("source-output")) {
                // If it is full, a check is already due.
                let _ = sender.try_send(());
            }
        });
        Ok(Self { pactl, changes })
    }

    fn has_changed(&self) -> Result<bool> {
        match self.changes.recv_timeout(TICK) {
            Err(mpsc::RecvTimeoutError::Timeout) => Ok(false),
            change => change.map(|()| true).ok().context("the sound server has gone"),
        }
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let _ = self.pactl.kill();
        let _ = self.pactl.wait();
    }
}

/// Guards until `is_stopped`, and keeps the route on its real `microphone`. The virtual microphone must exist.
pub fn keep_recorders(microphone: &str, meter: &Meter, is_stopped: &AtomicBool) -> Result<()> {
    let events = Events::subscribe()?;
    let mut guard = Guard::new(microphone, meter)?;
    while !is_stopped.load(Ordering::Relaxed) {
        if Instant::now() >= guard.next_check || events.has_changed()? {
            guard.check()?;
        }
    }
    guard.check()
}

struct Guard<'a> {
    microphone: &'a str,
    meter: &'a Meter,
    /// The modules whose streams make the virtual microphone, each with the source that it makes.
    repeaters: Vec<(String, Source)>,
    /// Where each recorder belongs, by its index. Servers never use an index twice.
    pins: HashMap<String, &'static str>,
    /// By the last check. A move takes a while to show.
    said: Vec<String>,
    next_check: Instant,
}

impl<'a> Guard<'a> {
    fn new(microphone: &'a str, meter: &'a Meter) -> Result<Self> {
        let mut repeaters = Vec::new();
        for source in [MICROPHONE, PINNED] {
            repeaters.extend(source.module()?.map(|module| (module, source)));
        }
        let (pins, said) = Default::default();
        Ok(Self { microphone, meter, repeaters, pins, said, next_check: Instant::now() })
    }

    fn check(&mut self) -> Result<()> {
        self.next_check = Instant::now() + BETWEEN_CHECKS;
        let mut reports = Vec::new();
        for recorder in Recorder::all()? {
            let Some(source) = recorder.source.as_deref() else { continue };
            let repeater = self.repeaters.iter().find(|(one, _)| recorder.module() == Some(one));
            if let Some(&(_, own)) = repeater {
                if source != own.master {
                    reports.push(report(own.name, source, self.send(&recorder, own.master)));
                }
                continue;
            }
            if recorder.property(OWN_STREAM).is_some() {
                if source != self.microphone {
                    self.send(&recorder, self.microphone);
                }
                continue;
            }
            let pin = self.pins.get(&recorder.index).copied();
            if pin == Some(source) {
                continue;
            }
            if is_virtual(source) {
                // What can never be moved can never stray.
                self.pin(&recorder)?;
            } else if pin.is_some() {
                let name = recorder.property("application.name").unwrap_or_default();
                reports.push(report(
                    &format!("the program {name:?}"),
                    source,
                    self.pin(&recorder)?,
                ));
            }
        }
        reports.iter().filter(|new| !self.said.contains(new)).for_each(|new| self.meter.say(new));
        self.said = reports;
        Ok(())
    }

    /// Gives whether the server agreed.
    fn pin(&mut self, recorder: &Recorder) -> Result<bool> {
        let (mut target, mut other) = (PINNED.name, MICROPHONE.name);
        if pactl::run(&["get-default-source"])? == target {
            (target, other) = (other, target);
        }
        self.pins.insert(recorder.index.clone(), target);
        // PulseAudio takes no note of a move that changes nothing.
        if recorder.source.as_deref() == Some(target) {
            self.send(recorder, other);
        }
        Ok(self.send(recorder, target))
    }

    /// PipeWire loses a move now and then, so each is looked at again soon.
    fn send(&mut self, recorder: &Recorder, source: &str) -> bool {
        let is_agreed = recorder.move_to(source).is_ok();
        if is_agreed {
            self.next_check = Instant::now() + TIME_TO_MOVE;
        }
        is_agreed
    }
}

fn report(who: &str, source: &str, is_put_back: bool) -> String {
    let outcome = match is_put_back {
        true => "It is back, but may have heard your real voice for a moment",
        false => "It cannot be put back, and MAY HEAR YOUR REAL VOICE",
    };
    format!("{who} was moved to {source}. {outcome}.")
}
