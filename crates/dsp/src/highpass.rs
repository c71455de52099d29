//! A first-order high-pass filter.

use std::f32::consts::TAU;

/// Far below any signal, and far above the denormals that the state would decay into.
const NEGLIGIBLE: f32 = 1e-15;

/// A filter's state, or zero once it is negligible.
pub(crate) fn flushed(state: f32) -> f32 {
    if state.abs() < NEGLIGIBLE { 0.0 } else { state }
}

pub(crate) struct HighPass {
    pole: f32,
    /// The slow part of the signal, which is taken away.
    slow: f32,
}

impl HighPass {
    pub fn new(edge_hz: f32, rate_hz: f32) -> Self {
        Self { pole: (-TAU * edge_hz / rate_hz).exp(), slow: 0.0 }
    }

    #[inline(always)]
    pub fn process(&mut self, samples: &mut [f32]) {
        let (pole, mut slow) = (self.pole, self.slow);
        for sample in samples {
            let fast = *sample - slow;
            slow = pole * slow + (1.0 - pole) * *sample;
            *sample = fast;
        }
        self.slow = flushed(slow);
    }

    pub fn wipe(&mut self) {
        self.slow = 0.0;
    }
}
