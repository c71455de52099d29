//! Cuts voiced sound into pieces of about a vowel's length, and describes each.

use realfft::num_complex::Complex32;

use super::Voiced;
use crate::dot;
use crate::history::History;
use crate::spectrum::{Transform, bell};

/// Bands in a [`Vowel`]'s spectrum.
pub const VOWEL_BANDS: usize = 16;

/// In steps of 20 ms.
const SHORTEST: usize = 3;
const LONGEST: usize = 10;
/// Long enough to part the harmonics of a low voice.
const WINDOW_S: f32 = 0.064;
const LOWEST_HZ: f32 = 100.0;
const HIGHEST_HZ: f32 = 7000.0;
/// Farther under the whole lies the room's noise.
const RANGE_DB: f32 = 45.0;

/// From 60 to 200 ms of voiced sound, which need not be a voice's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Vowel {
    /// The base-2 logarithm of the mean pitch in Hz.
    pub octaves: f32,
    /// Each band's share of the power, in decibels. The bands are even in mels.
    pub spectrum: [f32; VOWEL_BANDS],
    /// The least change of the partials in 20 ms, from 0 to 1. A note's is next to none.
    pub movement: f32,
}

/// Finds [`Vowel`]s, whatever their level.
pub struct VowelFinder {
    history: History,
    transform: Transform,
    bins: Vec<Complex32>,
    band_edges: [usize; VOWEL_BANDS + 1],
    /// The last step's magnitudes.
    partials: Vec<f32>,
    steps: usize,
    octaves: [f32; LONGEST],
    movements: [f32; LONGEST],
    powers: [f32; VOWEL_BANDS],
}

impl VowelFinder {
    /// `rate_hz` is 16 kHz or a higher multiple of 8 kHz.
    pub fn new(rate_hz: u32) -> Self {
        let len = (WINDOW_S * rate_hz as f32) as usize;
        let transform = Transform::new(len, len);
        let bin_hz = rate_hz as f32 / transform.size() as f32;
        let band_edges = std::array::from_fn(|edge| {
            let ratio = (700.0 + HIGHEST_HZ) / (700.0 + LOWEST_HZ);
            let hz = (700.0 + LOWEST_HZ) * ratio.powf(edge as f32 / VOWEL_BANDS as f32) - 700.0;
            (hz / bin_hz) as usize
        });
        Self {
            history: History::new(len),
            bins: transform.make_spectrum(),
            transform,
            partials: vec![0.0; band_edges[VOWEL_BANDS]],
            band_edges,
            steps: 0,
            octaves: [0.0; LONGEST],
            movements: [0.0; LONGEST],
            powers: [0.0; VOWEL_BANDS],
        }
    }

    /// Takes 20 ms and a tracker's answer to them, and gives the vowel that ended about 40 ms ago, if one did.
    pub fn push(&mut self, step: &[f32], voiced: Option<Voiced>) -> Option<Vowel> {
        self.history.push(step);
        if let Some(voiced) = voiced {
            self.octaves[self.steps] = voiced.octaves;
            self.movements[self.steps] = self.add_spectrum();
            self.steps += 1;
            if self.steps < LONGEST {
                return None;
            }
        }
        let vowel = (self.steps >= SHORTEST).then(|| self.vowel());
        (self.steps, self.powers) = Default::default();
        vowel
    }

    /// Forgets the signal.
    pub fn wipe(&mut self) {
        self.history.wipe();
        self.transform.wipe();
        self.bins.fill(Complex32::ZERO);
        self.partials.fill(0.0);
        (self.steps, self.octaves, self.movements, self.powers) = Default::default();
    }

    /// Gives how far the partials moved since the last voiced step.
    fn add_spectrum(&mut self) -> f32 {
        let samples = self.history.window();
        let per_reach = 2.0 / samples.len() as f32;
        self.transform.forward(samples, |offset| bell(offset * per_reach), &mut self.bins);
        let (before, mut shared) = (dot(&self.partials, &self.partials), 0.0);
        for (index, (partial, bin)) in self.partials.iter_mut().zip(&self.bins).enumerate() {
            // The tilt gives weight to the higher harmonics, which move the most.
            let magnitude = (index as f32 * bin.norm_sqr()).sqrt();
            shared += *partial * magnitude;
            *partial = magnitude;
        }
        for (power, edges) in self.powers.iter_mut().zip(self.band_edges.windows(2)) {
            *power += self.bins[edges[0]..edges[1]].iter().map(Complex32::norm_sqr).sum::<f32>();
        }
        1.0 - shared / (before.sqrt() * dot(&self.partials, &self.partials).sqrt() + 1e-20)
    }

    fn vowel(&self) -> Vowel {
        let whole = self.powers.iter().sum::<f32>() + 1e-20;
        Vowel {
            octaves: self.octaves[..self.steps].iter().sum::<f32>() / self.steps as f32,
            spectrum: self.powers.map(|power| (10.0 * (power / whole).log10()).max(-RANGE_DB)),
            movement: self.movements[1..self.steps].iter().copied().fold(1.0, f32::min),
        }
    }
}
