//! A change of timbre: formants scaled in frequency, then an equalizer.

use realfft::num_complex::Complex32;

use crate::spectrum::at_bin;

/// Points of the equalizer, evenly spaced from 0 Hz. The last one holds for all above it.
pub const POINTS: usize = 65;
pub const POINT_SPACING_HZ: f32 = 125.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Colour {
    /// Output frequency over input frequency.
    pub formant_scale: f32,
    /// Amplitude gains, by output frequency.
    pub gains: [f32; POINTS],
}

impl Colour {
    pub const UNCHANGED: Self = Self {
        formant_scale: 1.0,
        gains: [1.0; POINTS],
    };

    #[inline(always)]
    pub fn gain_at(&self, hz: f32) -> f32 {
        let point = (hz / POINT_SPACING_HZ).min((POINTS - 1) as f32);
        let below = (point as u32 as usize).min(POINTS - 2);
        self.gains[below]
            + (self.gains[below + 1] - self.gains[below]) * (point - below as u32 as f32)
    }

    /// Recolours a whole spectrum. In time, this shortens the frame by `formant_scale`.
    #[inline(always)]
    pub fn apply(&self, input: &[Complex32], bin_hz: f32, output: &mut [Complex32]) {
        if *self == Self::UNCHANGED {
            return output.copy_from_slice(input);
        }
        let source_step = 1.0 / self.formant_scale;
        for (bin, slot) in output.iter_mut().enumerate() {
            let bin = bin as u32 as f32;
            *slot = at_bin(input, bin * source_step) * self.gain_at(bin * bin_hz);
        }
    }
}
