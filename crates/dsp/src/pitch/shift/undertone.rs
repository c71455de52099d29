//! Takes away what lies below a voice's pitch.
//!
//! A grain moves by under half a period, which hardly changes a slower wave: rumble, a bass line or
//! a lower second voice would pass as it came. The mean over one period holds those, and none of
//! the voice's own harmonics.

use std::ops::Range;

/// With fewer, the leak suite finds a bass line.
const PASSES: usize = 4;

pub struct UndertoneFilter {
    samples: Vec<f32>,
    sums_before: Vec<f32>,
}

impl UndertoneFilter {
    pub fn new(frame_len: usize) -> Self {
        Self { samples: vec![0.0; frame_len], sums_before: vec![0.0; frame_len + 1] }
    }

    /// Gives `part` of `frame` without its undertones.
    #[inline(always)]
    pub fn apply(&mut self, frame: &[f32], part: Range<usize>, period: f32) -> &[f32] {
        let reach = (period / 2.0) as usize;
        let first = part.start.saturating_sub(PASSES * reach);
        let around = &frame[first..(part.end + PASSES * reach).min(frame.len())];
        let (samples, len) = (&mut self.samples[..around.len()], around.len());
        samples.copy_from_slice(around);
        let width = (2 * reach + 1).min(len);
        for _ in 0..PASSES {
            let mut sum = 0.0;
            for (slot, sample) in self.sums_before[1..].iter_mut().zip(&*samples) {
                sum += sample;
                *slot = sum;
            }
            // Near an end of the frame, the nearest whole period serves.
            for (at, sample) in samples.iter_mut().enumerate() {
                let start = at.saturating_sub(reach).min(len - width);
                *sample -= (self.sums_before[start + width] - self.sums_before[start])
                    * (1.0 / width as f32);
            }
        }
        &samples[part.start - first..part.end - first]
    }

    pub fn wipe(&mut self) {
        self.samples.fill(0.0);
        self.sums_before.fill(0.0);
    }
}
