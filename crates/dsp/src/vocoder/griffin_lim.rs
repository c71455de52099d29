//! Griffin and Lim's iteration, on a few open frames at a time (Zhu, Beauregard and Wyse, 2007).

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use realfft::num_complex::Complex32;

use super::{BINS, FRAME_LEN, Frame, NOISE_SEED, RATE_HZ, Synthesis, advance};
use crate::spectrum::{Fft, hann};

const SIZE: usize = 4 * FRAME_LEN;
const SPECTRUM_LEN: usize = SIZE / 2 + 1;
const OPEN_FRAMES: usize = 3;
const ITERATIONS: usize = 6;
/// What the squared windows sum to at any sample.
const OVERLAP_GAIN: f32 = 1.5;

static WINDOW: LazyLock<[f32; SIZE]> = LazyLock::new(hann);

#[derive(Clone)]
struct OpenFrame {
    magnitudes: [f32; SPECTRUM_LEN],
    /// Its present share of the output.
    samples: [f32; SIZE],
}

pub struct GriffinLim {
    fft: Fft,
    /// Oldest first.
    open: [OpenFrame; OPEN_FRAMES],
    /// All frames added up, from the start of the oldest open one.
    sum: [f32; SIZE + (OPEN_FRAMES - 1) * FRAME_LEN],
    random: fastrand::Rng,
}

/// The main lobe of the window's spectrum, 1 at its centre.
fn lobe(bins_away: f32) -> f32 {
    let away = bins_away.abs() + 1e-3;
    if away >= 2.0 {
        0.0
    } else if (away - 1.0).abs() < 1e-2 {
        0.5
    } else {
        (PI * away).sin() / (PI * away * (1.0 - away * away))
    }
}

/// The spectrogram's column for `frame`.
fn magnitudes(frame: &Frame, random: &mut fastrand::Rng) -> [f32; SPECTRUM_LEN] {
    let pitch_bins = frame.pitch_hz * SIZE as f32 / RATE_HZ as f32;
    let harmonic_scale = SIZE as f32 / 4.0 * pitch_bins;
    let noise_scale = SIZE as f32 * 3.0 / 8.0;
    std::array::from_fn(|bin| {
        let point = (bin * (BINS - 1) + SPECTRUM_LEN / 2) / (SPECTRUM_LEN - 1);
        let (power, noise_share) = (frame.power[point], frame.noise_share[point]);
        let harmonic = (bin as f32 / pitch_bins).round().max(1.0) * pitch_bins;
        let harmonics = (1.0 - noise_share) * harmonic_scale * lobe(bin as f32 - harmonic).powi(2);
        // A level spectrum would come out as a buzz at the frame rate.
        let noise = noise_share * noise_scale * -(1.0 - random.f32()).ln();
        (power * (harmonics + noise)).sqrt()
    })
}

impl GriffinLim {
    pub fn new() -> Self {
        LazyLock::force(&WINDOW);
        let empty = OpenFrame { magnitudes: [0.0; _], samples: [0.0; _] };
        Self {
            fft: Fft::new(SIZE),
            open: std::array::from_fn(|_| empty.clone()),
            sum: [0.0; _],
            random: fastrand::Rng::with_seed(NOISE_SEED),
        }
    }

    /// Gives one frame its own magnitudes under the phases of the sum.
    fn refine(&mut self, index: usize) {
        let (frame, sum) = (&mut self.open[index], &mut self.sum[index * FRAME_LEN..][..SIZE]);
        let window = &*WINDOW;
        for (n, slot) in self.fft.time.iter_mut().enumerate() {
            *slot = sum[n] * window[n];
        }
        self.fft.forward();
        for (value, &magnitude) in self.fft.bins.iter_mut().zip(&frame.magnitudes) {
            let size = value.norm_sqr().sqrt();
            *value = if size > 1e-6 || magnitude == 0.0 {
                *value * (magnitude / size.max(1e-6))
            } else {
                Complex32::from_polar(magnitude, TAU * self.random.f32())
            };
        }
        self.fft.inverse();
        for (n, sample) in frame.samples.iter_mut().enumerate() {
            let refined = self.fft.time[n] * window[n] / OVERLAP_GAIN;
            sum[n] += refined - std::mem::replace(sample, refined);
        }
    }
}

impl Synthesis for GriffinLim {
    fn delay(&self) -> usize {
        (OPEN_FRAMES - 1) * FRAME_LEN + SIZE / 2 - FRAME_LEN
    }

    fn render(&mut self, frame: &Frame, output: &mut [f32; FRAME_LEN]) {
        self.open.rotate_left(1);
        self.open[OPEN_FRAMES - 1] =
            OpenFrame { magnitudes: magnitudes(frame, &mut self.random), samples: [0.0; _] };
        for _ in 0..ITERATIONS {
            (0..OPEN_FRAMES).rev().for_each(|index| self.refine(index));
        }
        output.copy_from_slice(&self.sum[..FRAME_LEN]);
        advance(&mut self.sum);
    }

    fn wipe(&mut self) {
        self.fft.wipe();
        *self = Self::new();
    }
}
