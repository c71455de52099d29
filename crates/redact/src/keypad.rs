//! Keypad tones, in which callers give card numbers too.

use speech_privacy_dsp::KeyDetector;

use crate::{Finding, RATE_HZ, Reason, merged, seconds};

const HOP: usize = 80;
/// The detector knows of a key only after its start.
const LATE: f64 = 0.08;

/// Finds the keys in one channel.
pub struct Keypad {
    detector: KeyDetector,
    waiting: Vec<f32>,
    done: usize,
}

impl Default for Keypad {
    fn default() -> Self {
        Self { detector: KeyDetector::new(RATE_HZ, HOP), waiting: Vec::new(), done: 0 }
    }
}

impl Keypad {
    /// Takes more sound. A key that is still down goes on in the next call's findings.
    pub fn push(&mut self, sound: &[f32]) -> Vec<Finding> {
        self.waiting.extend(sound);
        let mut found = Vec::new();
        for hop in self.waiting.chunks_exact(HOP) {
            self.done += HOP;
            if self.detector.push(hop).is_some() {
                let end = seconds(self.done);
                found.push(Finding { start: (end - LATE).max(0.0), end, reason: Reason::Keypad });
            }
        }
        self.waiting.drain(..self.waiting.len() / HOP * HOP);
        merged(found)
    }
}
