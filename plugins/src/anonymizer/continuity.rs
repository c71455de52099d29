//! Decides from timestamps and flags how each piece of input joins the one before.

use gst::ClockTime;
use gst::prelude::*;
use gst_audio::AudioStreamAlign;

/// The longest hole that the engine runs across, and the largest jump that can pass for jitter.
const LONGEST_BRIDGE: ClockTime = ClockTime::from_mseconds(100);
/// Unflagged timestamps are believed once they have been this far off for `DRIFT_WAIT`. Both
/// values are the defaults of GStreamer's audio sinks.
const JITTER: ClockTime = ClockTime::from_mseconds(40);
const DRIFT_WAIT: ClockTime = ClockTime::SECOND;

/// A place in the stream: an anchor plus a count, so that rounding never adds up.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    anchor: Option<ClockTime>,
    frames: u64,
    rate_hz: u32,
}

impl Position {
    pub fn time(self) -> Option<ClockTime> {
        let elapsed = ClockTime::SECOND.mul_div_floor(self.frames, self.rate_hz.into())?;
        self.anchor?.checked_add(elapsed)
    }

    /// In frames from time zero.
    pub fn offset(self) -> u64 {
        self.anchor.map_or(0, |anchor| frames_in(anchor, self.rate_hz)) + self.frames
    }

    pub fn is_anchor(self) -> bool {
        self.frames == 0
    }

    pub fn after(self, frames: usize) -> Self {
        Self { frames: self.frames + frames as u64, ..self }
    }
}

fn frames_in(time: ClockTime, rate_hz: u32) -> u64 {
    time.nseconds().mul_div_round(rate_hz.into(), ClockTime::SECOND.nseconds()).unwrap_or(u64::MAX)
}

/// What the engine does before the next input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Seam {
    /// It carries on.
    None,
    /// It runs across this many missing frames.
    Hole(usize),
    /// It is drained and starts afresh.
    Break,
}

pub struct Continuity {
    rate_hz: u32,
    drift: AudioStreamAlign,
    /// Where the next frame is expected, unless a break came last.
    next: Option<Position>,
    /// Frames bridged since the last audio.
    bridged: u64,
}

impl Continuity {
    pub fn new(rate_hz: u32) -> Self {
        let drift = AudioStreamAlign::new(rate_hz as i32, JITTER, DRIFT_WAIT);
        Self { rate_hz, drift, next: None, bridged: 0 }
    }

    /// Places a buffer: how it joins on, and where its first frame lies.
    pub fn buffer(
        &mut self,
        pts: Option<ClockTime>,
        discont: bool,
        frames: usize,
    ) -> (Seam, Position) {
        let expected = self.next.and_then(Position::time);
        let (seam, start) = match (self.next, pts, expected) {
            (Some(next), Some(pts), Some(expected)) => {
                let flagged = discont || self.bridged > 0;
                let seam = self.seam(expected, pts);
                if self.believes(pts, frames, flagged || seam == Seam::Break) {
                    (seam, self.anchor(Some(pts)))
                } else {
                    (Seam::None, next)
                }
            }
            (Some(next), None, _) if !discont => {
                if let Some(expected) = expected {
                    self.believes(expected, frames, false);
                }
                (Seam::None, next)
            }
            _ => {
                let anchor = pts.or(expected);
                if let Some(anchor) = anchor {
                    self.believes(anchor, frames, true);
                }
                (Seam::Break, self.anchor(anchor))
            }
        };
        self.next = Some(start.after(frames));
        self.bridged = 0;
        (seam, start)
    }

    /// Places a GAP event that ends at `end`, if it says where.
    pub fn gap(&mut self, end: Option<ClockTime>) -> Seam {
        let seam = match (self.next.and_then(Position::time), end) {
            (Some(expected), Some(end)) => self.seam(expected, end),
            _ => Seam::Break,
        };
        match seam {
            Seam::None => {}
            Seam::Hole(frames) => {
                self.next = self.next.map(|next| next.after(frames));
                self.bridged += frames as u64;
            }
            Seam::Break => self.reset(),
        }
        seam
    }

    pub fn reset(&mut self) {
        self.next = None;
        self.bridged = 0;
    }

    fn seam(&self, expected: ClockTime, actual: ClockTime) -> Seam {
        let jump = frames_in(expected.absdiff(actual), self.rate_hz);
        if jump.saturating_add(self.bridged) > frames_in(LONGEST_BRIDGE, self.rate_hz) {
            Seam::Break
        } else if actual > expected && jump > 0 {
            Seam::Hole(jump as usize)
        } else {
            Seam::None
        }
    }

    /// Whether a timestamp replaces the count. It must see every buffer, to keep its own count.
    fn believes(&mut self, pts: ClockTime, frames: usize, certain: bool) -> bool {
        self.drift.process(certain, pts, frames.try_into().unwrap_or(u32::MAX)).0
    }

    fn anchor(&self, anchor: Option<ClockTime>) -> Position {
        Position { anchor, frames: 0, rate_hz: self.rate_hz }
    }
}
