//! A change of timbre: formants scaled in frequency, then an equalizer.

use realfft::num_complex::Complex32;

use super::curve::{Curve, value_at};
use crate::spectrum::at_bin;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Colour {
    /// Output frequency over input frequency.
    pub formant_scale: f32,
    /// Amplitude gains, by output frequency.
    pub gains: Curve,
}

impl Colour {
    #[inline(always)]
    pub fn gain_at(&self, hz: f32) -> f32 {
        value_at(&self.gains, hz)
    }
}

/// Recolours a whole spectrum. In time, this shortens the frame by `formant_scale`.
#[inline(always)]
pub fn recolour(
    colour: Option<&Colour>,
    input: &[Complex32],
    bin_hz: f32,
    output: &mut [Complex32],
) {
    let Some(colour) = colour else {
        return output.copy_from_slice(input);
    };
    let source_step = 1.0 / colour.formant_scale;
    for (bin, slot) in output.iter_mut().enumerate() {
        let bin = bin as u32 as f32;
        *slot = at_bin(input, bin * source_step) * colour.gain_at(bin * bin_hz);
    }
}
