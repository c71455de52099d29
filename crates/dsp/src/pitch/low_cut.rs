//! Removes what lies well below the target pitch: the room's rumble, and traces of a low voice.

use std::f32::consts::PI;

use crate::highpass::flushed;

const EDGE_OVER_TARGET: f32 = 0.72;
/// The two sections of a fourth-order Butterworth filter.
const DAMPINGS: [f32; 2] = [1.847_759, 0.765_367];

/// State-variable filters, whose edge can move without a click.
pub struct LowCut {
    rate_hz: f32,
    integrators: [[f32; 2]; 2],
}

impl LowCut {
    pub fn new(rate_hz: f32) -> Self {
        Self { rate_hz, integrators: [[0.0; 2]; 2] }
    }

    pub fn process(&mut self, samples: &mut [f32], target_hz: f32) {
        let step = (PI * EDGE_OVER_TARGET * target_hz / self.rate_hz).tan();
        let scales = DAMPINGS.map(|damping| 1.0 / (1.0 + step * (damping + step)));
        let mut integrators = self.integrators;
        for sample in samples {
            for (([band, low], damping), scale) in integrators.iter_mut().zip(DAMPINGS).zip(scales)
            {
                *sample = (*sample - *low - (damping + step) * *band) * scale;
                *low += 2.0 * step * (*band + step * *sample);
                *band += 2.0 * step * *sample;
            }
        }
        self.integrators = integrators.map(|pair| pair.map(flushed));
    }

    pub fn wipe(&mut self) {
        self.integrators = [[0.0; 2]; 2];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::peak;

    #[test]
    fn the_target_passes_and_an_octave_below_it_does_not() {
        let gain = |hz: f32| {
            let mut tone: Vec<f32> =
                (0..8000).map(|n| (PI * hz * n as f32 / 8000.0).sin()).collect();
            LowCut::new(16_000.0).process(&mut tone, 170.0);
            peak(&tone[4000..])
        };
        assert!((0.95..1.0).contains(&gain(170.0)));
        assert!(gain(85.0) < 0.25);
    }
}
