//! The spectral envelope of voiced frames, on a grid that is the same at every rate.

use multiversion::multiversion;
use realfft::num_complex::Complex32;

use super::Framing;
use super::curve::{Curve, POINT_SPACING_HZ, POINTS, hz_of};
use crate::spectrum::{Transform, bell};

/// Timbre is an average over seconds, which one voiced frame in this many serves as well as all.
pub const FRAMES_PER_PROFILE: usize = 4;
const REACH_S: f32 = 0.016;

pub struct Profile {
    power: Curve,
    /// How many points lie in the band that the rate carries.
    len: usize,
}

impl Profile {
    /// Power by frequency, in arbitrary units.
    pub fn power(&self) -> &[f32] {
        &self.power[..self.len]
    }
}

pub struct Profiler {
    rate_hz: f32,
    reach: usize,
    centre: usize,
    transform: Transform,
    spectrum: Vec<Complex32>,
    /// The power below each bin's lower edge; in double, since differences are taken.
    power_below: Vec<f64>,
    frames_to_skip: usize,
}

impl Profiler {
    pub fn new(framing: Framing) -> Self {
        let reach = (REACH_S * framing.rate()) as usize;
        let transform = Transform::new(2 * reach, 2 * reach);
        let bin_hz = framing.rate() / transform.size() as f32;
        let bins = transform.bins().min((1.1 * hz_of(POINTS) / bin_hz) as usize);
        Self {
            rate_hz: framing.rate(),
            reach,
            centre: framing.centre(),
            spectrum: transform.make_spectrum(),
            transform,
            power_below: vec![0.0; bins + 1],
            frames_to_skip: 0,
        }
    }

    /// Takes each voiced frame and its pitch, and returns a profile when one is due.
    pub fn measure(&mut self, frame: &[f32], hz: f32) -> Option<Profile> {
        let due = self.frames_to_skip == 0;
        self.frames_to_skip = (self.frames_to_skip + FRAMES_PER_PROFILE - 1) % FRAMES_PER_PROFILE;
        due.then(|| measure(self, frame, hz))
    }

    pub fn wipe(&mut self) {
        self.transform.wipe();
        self.spectrum.fill(Complex32::ZERO);
        self.power_below.fill(0.0);
        self.frames_to_skip = 0;
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn measure(profiler: &mut Profiler, frame: &[f32], pitch_hz: f32) -> Profile {
    let Profiler { rate_hz, reach, centre, transform, spectrum, power_below, .. } = profiler;
    let per_sample = 1.0 / *reach as f32;
    let samples = &frame[*centre - *reach..][..2 * *reach];
    transform.forward(samples, |offset| bell(offset * per_sample), spectrum);
    let mut total = 0.0;
    for (slot, value) in power_below[1..].iter_mut().zip(spectrum.iter()) {
        total += f64::from(value.norm_sqr());
        *slot = total;
    }
    let bins_per_hz = transform.size() as f32 / *rate_hz;
    let below_hz = |hz: f32| {
        let edge = (hz * bins_per_hz + 0.5).min((power_below.len() - 1) as f32);
        let bin = (edge as usize).min(power_below.len() - 2);
        power_below[bin] + (power_below[bin + 1] - power_below[bin]) * f64::from(edge - bin as f32)
    };
    // A band as wide as the pitch holds one harmonic wherever it lies, so no ripple is left.
    let power = std::array::from_fn(|point| {
        let centre = hz_of(point).max(pitch_hz);
        (below_hz(centre + 0.5 * pitch_hz) - below_hz(centre - 0.5 * pitch_hz)) as f32 + 1e-14
    });
    Profile { power, len: POINTS.min((0.48 * *rate_hz / POINT_SPACING_HZ) as usize) }
}
