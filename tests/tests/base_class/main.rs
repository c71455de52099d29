//! The base class, checked to the sample with engines whose output is known.

mod failure;
mod resets;
mod samples;

use speech_privacy_tests::Subject;
use speech_privacy_tests::engines::Delay;

const RATE_HZ: u32 = 16_000;

/// Since the base class undoes the delay, this gives back exactly its input.
fn delay() -> Subject {
    Subject::from_engine("delay", |_| Delay::default())
}

fn at(frames: usize) -> gst::ClockTime {
    speech_privacy_tests::time_of(frames, RATE_HZ)
}
