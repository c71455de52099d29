//! Redaction of a live stream, which holds all sound until another thread has checked it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use speech_privacy_dsp::{Converter, Engine, EngineError, Timing};

use crate::{
    Error, Fill, Finder, Finding, Keypad, Listener, Pace, RATE_HZ, Recognizer, Rules, merged,
};

/// The most that a [`LiveRedactor`] delays. What a window leaves of it is for recognition to run in.
pub const LIVE_DELAY: Duration = Duration::from_secs(12);
const HOPS_A_SECOND: usize = 50;
/// A passage's findings begin up to this much before it.
const LOOK_BACK: f64 = 0.5;

/// New findings, and the time up to which all are known.
type Verdict = Result<(Vec<Finding>, f64), Error>;
type Report = Box<dyn Fn(Finding) + Send>;

/// An engine that passes its input on as it is, but for the spans that the rules find.
///
/// It waits for recognition that has fallen behind, so its output does not depend on the machine.
pub struct LiveRedactor {
    recognizer: Arc<Recognizer>,
    rules: Arc<Rules>,
    fill: Fill,
    report: Report,
    rate_hz: u32,
    delay: usize,
    stretch: Option<Stretch>,
}

/// All that is known since the last break.
struct Stretch {
    to_checker: Sender<Vec<f32>>,
    verdicts: Receiver<Verdict>,
    held: VecDeque<f32>,
    given: u64,
    checked: f64,
    /// Those whose end has not left.
    findings: Vec<Finding>,
}

/// Ends when its stretch does.
fn check(
    (recognizer, rules): (Arc<Recognizer>, Arc<Rules>),
    rate_hz: u32,
    hops: Receiver<Vec<f32>>,
    verdicts: &Sender<Verdict>,
) -> Result<(), Error> {
    let (mut converter, mut keypad) =
        (Converter::new(rate_hz, RATE_HZ)?, rules.kinds().numbers.then(Keypad::default));
    let (mut listener, mut finder) = (Listener::new(recognizer, Pace::LIVE), Finder::live(rules));
    let (mut sound, mut found) = (Vec::new(), Vec::new());
    for mut hop in hops {
        converter.push(hop.iter().copied(), &mut sound)?;
        found.extend(keypad.iter_mut().flat_map(|keypad| keypad.push(&sound)));
        let passages = listener.push(&sound)?;
        hop.fill(0.0);
        sound.clear();
        for passage in passages {
            found.extend(finder.read(&passage)?);
            if verdicts.send(Ok((std::mem::take(&mut found), passage.until))).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn failed(cause: impl ToString) -> EngineError {
    EngineError::Failed(cause.to_string())
}

impl LiveRedactor {
    /// `report` gets each span once it has left, with times from the last break.
    pub fn new(recognizer: Arc<Recognizer>, rules: Arc<Rules>, fill: Fill, report: Report) -> Self {
        Self { recognizer, rules, fill, report, rate_hz: RATE_HZ, delay: 0, stretch: None }
    }

    fn begin(&self) -> Result<Stretch, EngineError> {
        let ((to_checker, hops), (sender, verdicts)) = (channel(), channel());
        let (models, rate_hz) =
            ((Arc::clone(&self.recognizer), Arc::clone(&self.rules)), self.rate_hz);
        let work = move || {
            check(models, rate_hz, hops, &sender).map_err(|cause| drop(sender.send(Err(cause))))
        };
        thread::Builder::new().name("speechredact".into()).spawn(work).map_err(failed)?;
        let held = VecDeque::with_capacity(self.delay + rate_hz as usize);
        Ok(Stretch { to_checker, verdicts, held, given: 0, checked: 0.0, findings: Vec::new() })
    }
}

impl Engine for LiveRedactor {
    fn configure(&mut self, rate_hz: u32) -> Result<Timing, EngineError> {
        self.reset_signal();
        let hop = rate_hz as usize / HOPS_A_SECOND;
        (self.rate_hz, self.delay) =
            (rate_hz, (LIVE_DELAY.as_secs() as usize * HOPS_A_SECOND - 1) * hop);
        Ok(Timing { rate_hz, hop, delay: self.delay })
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        let stretch = match self.stretch {
            Some(ref mut stretch) => stretch,
            None => self.stretch.insert(self.begin()?),
        };
        // If the checker has ended, its verdicts say why.
        let _ = stretch.to_checker.send(input.into());
        stretch.held.extend(input);
        output.fill(0.0);
        if stretch.held.len() <= self.delay {
            return Ok(());
        }
        let time = |frame: u64| frame as f64 / f64::from(self.rate_hz);
        let end = time(stretch.given + output.len() as u64);
        while stretch.checked < end + LOOK_BACK {
            let verdict = stretch.verdicts.recv().map_err(|_| failed("recognition panicked"))?;
            let (mut found, checked) = verdict.map_err(failed)?;
            // What has left cannot be silenced, and must not be reported as if it were.
            found.retain(|one| one.end > time(stretch.given));
            found.iter_mut().for_each(|one| one.start = one.start.max(time(stretch.given)));
            found.append(&mut stretch.findings);
            (stretch.findings, stretch.checked) = (merged(found), checked);
        }
        for slot in output {
            let (now, sample) = (time(stretch.given), std::mem::take(&mut stretch.held[0]));
            let is_found = stretch.findings.iter().any(|one| one.start <= now && now < one.end);
            *slot = if is_found { self.fill.at(stretch.given, self.rate_hz) } else { sample };
            stretch.held.pop_front();
            stretch.given += 1;
        }
        stretch.findings.extract_if(.., |one| one.end <= end).for_each(&self.report);
        Ok(())
    }

    fn reset_signal(&mut self) {
        let Some(mut stretch) = self.stretch.take() else { return };
        stretch.held.iter_mut().for_each(|sample| *sample = 0.0);
        let end = stretch.given as f64 / f64::from(self.rate_hz);
        let begun = stretch.findings.into_iter().filter(|one| one.start < end);
        begun.for_each(|one| (self.report)(Finding { end, ..one }));
    }
}
