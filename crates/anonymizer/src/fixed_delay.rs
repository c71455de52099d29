//! For audio callbacks, which must fill their whole buffer each time.

use crate::{Anonymizer, Sample};

/// Samples copied at a time. Every number of channels divides it.
const PIECE: usize = 840;

/// An [`Anonymizer`] whose output always trails its input by [`delay`](Self::delay) frames.
///
/// It starts with that much silence. To get the end of a stream, give it that much silence.
pub struct FixedDelay {
    anonymizer: Anonymizer,
    delay: usize,
    /// Samples of the opening silence that are still to be written.
    lead: usize,
}

impl FixedDelay {
    /// Wipes whatever sound `anonymizer` holds.
    pub fn new(anonymizer: Anonymizer) -> Self {
        let mut new = Self { delay: anonymizer.delay(), lead: 0, anonymizer };
        new.reset();
        new
    }

    /// Replaces interleaved frames with as many anonymized ones.
    ///
    /// After a failure they are all zeros, and [`Anonymizer::failure`] gives the cause.
    pub fn process<S: Sample>(&mut self, frames: &mut [S]) {
        let mut copy = [S::default(); PIECE];
        for piece in frames.chunks_mut(PIECE) {
            if self.anonymizer.failure().is_some() {
                break;
            }
            let input = &mut copy[..piece.len()];
            input.swap_with_slice(piece);
            let lead = self.lead.min(piece.len());
            self.lead -= lead;
            // A failure is seen below, whatever `on_error` is.
            let _ = self.anonymizer.process(input, &mut piece[lead..]);
            input.fill(S::default());
        }
        if self.anonymizer.failure().is_some() {
            frames.fill(S::default());
        }
    }

    /// Wipes all held sound, and starts with silence again.
    pub fn reset(&mut self) {
        self.anonymizer.reset();
        self.lead = self.delay * self.anonymizer.channels();
    }

    /// In frames.
    pub fn delay(&self) -> usize {
        self.delay
    }

    /// What it wraps.
    pub fn anonymizer(&self) -> &Anonymizer {
        &self.anonymizer
    }

    /// As [`Anonymizer::set`].
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), crate::Error> {
        self.anonymizer.set(name, value)
    }

    /// As [`Anonymizer::fail`].
    pub fn fail(&mut self, cause: &str) {
        self.anonymizer.fail(cause);
    }
}
