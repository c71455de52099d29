//! The stream contract and the fail-closed rules, checked on every audio element.
//!
//! These tests know nothing of how an element sounds. They compare it with itself on an easier
//! input, and `../base_class` checks the same machinery to the sample.

mod bad_samples;
mod draining;
mod formats;
mod latency;
mod length;
mod pipelines;
mod privacy;
mod sequences;
mod timeline;

use std::sync::LazyLock;

use speech_privacy_tests::engines::Delay;
use speech_privacy_tests::{Subject, speech, subjects};

const RATE_HZ: u32 = 16_000;
/// 20 ms, as in a call.
const PACKET: usize = 320;

/// 7.1 s of speech.
static SPEECH: LazyLock<Vec<f32>> = LazyLock::new(|| speech::AUDIOBOOK.load(RATE_HZ));

/// One second that ends on a loud vowel.
fn phrase() -> &'static [f32] {
    let (loudest, _) = (SPEECH.chunks_exact(PACKET).map(speech_privacy_tests::rms).enumerate())
        .skip(50)
        .max_by(|(_, a), (_, b)| a.total_cmp(b))
        .unwrap();
    &SPEECH[..(loudest + 1) * PACKET][(loudest - 49) * PACKET..]
}

/// Runs `check` on every element, and on an engine that needs resampling. A failing test's
/// captured output ends with the subject's name.
fn for_each_subject(check: impl Fn(&Subject)) {
    let resampled = Subject::from_engine("resampled delay", |_| Delay::at_rate(22_050));
    for subject in subjects().iter().chain([&resampled]) {
        println!("checking {subject}");
        check(subject);
    }
}
