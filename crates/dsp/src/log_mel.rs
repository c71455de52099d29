//! The neural models' input: Whisper's log-mel spectra, relative to the recent peak.
//!
//! `training/speech_training/data/features.py` is the twin, and a test holds the two together.

use std::sync::LazyLock;

use crate::history::History;
use crate::spectrum::{Fft, hann};
use crate::vocoder::{FRAME_LEN, RATE_HZ};

/// Values in a frame.
pub const BANDS: usize = 80;

const WINDOW_LEN: usize = 400;
/// Levels are log10 of power. The peak falls by 3 dB a second, and spans about -60 to -10 dBFS.
const PEAK_FALL: f64 = 0.003;
const LOWEST_PEAK: f64 = -3.1;
const HIGHEST_PEAK: f64 = 2.0;
/// A usual level: from the lowest, a first breath would look as loud as a word.
const FIRST_PEAK: f64 = 0.5;
const RANGE: f32 = 7.5;
const OFFSET: f32 = 5.5;
const SCALE: f32 = 4.0;

static WINDOW: LazyLock<[f32; WINDOW_LEN]> = LazyLock::new(hann);
static FILTERS: LazyLock<[Filter; BANDS]> = LazyLock::new(|| std::array::from_fn(Filter::new));

/// A triangle of unit area on Slaney's mel scale.
struct Filter {
    first_bin: usize,
    weights: Vec<f32>,
}

impl Filter {
    fn new(band: usize) -> Self {
        // The scale is linear for the 15 mels below 1 kHz, and logarithmic above.
        let log_step = 6.4f64.ln() / 27.0;
        let top_mel = 15.0 + (f64::from(RATE_HZ) / 2000.0).ln() / log_step;
        let [low, middle, high] = [band, band + 1, band + 2].map(|edge| {
            let mel = top_mel * edge as f64 / (BANDS + 1) as f64;
            1000.0 * if mel < 15.0 { mel / 15.0 } else { ((mel - 15.0) * log_step).exp() }
        });
        let bin_hz = f64::from(RATE_HZ) / WINDOW_LEN as f64;
        let first_bin = (low / bin_hz).ceil() as usize;
        let weights = (first_bin..).map(|bin| bin as f64 * bin_hz).take_while(|&hz| hz < high);
        let weights = weights.map(|hz| {
            let height = ((hz - low) / (middle - low)).min((high - hz) / (high - middle));
            (height * 2.0 / (high - low)) as f32
        });
        Self { first_bin, weights: weights.collect() }
    }
}

/// Turns each 10 ms at 16 kHz into a frame that does not depend on the microphone's gain.
pub struct LogMel {
    history: History,
    fft: Fft,
    peak: f64,
}

impl Default for LogMel {
    fn default() -> Self {
        // Or the first frame would allocate.
        let _ = (&*WINDOW, &*FILTERS);
        Self { history: History::new(WINDOW_LEN), fft: Fft::new(WINDOW_LEN), peak: FIRST_PEAK }
    }
}

impl LogMel {
    /// Takes samples, and gives each band's power in the frame that ends with them.
    pub fn powers(&mut self, samples: &[f32; FRAME_LEN]) -> [f32; BANDS] {
        self.history.push(samples);
        let weighted = self.history.window().iter().zip(WINDOW.iter()).map(|(x, w)| x * w);
        self.fft.time.iter_mut().zip(weighted).for_each(|(slot, sample)| *slot = sample);
        self.fft.forward();
        FILTERS.each_ref().map(|filter| -> f32 {
            let bins = self.fft.bins[filter.first_bin..].iter();
            bins.zip(&filter.weights).map(|(bin, weight)| bin.norm_sqr() * weight).sum()
        })
    }

    /// Takes samples, and gives the frame that ends with them.
    pub fn push(&mut self, samples: &[f32; FRAME_LEN]) -> [f32; BANDS] {
        let powers = self.powers(samples);
        let level = f64::from(powers.iter().sum::<f32>() + 1e-20).log10();
        self.peak = (self.peak - PEAK_FALL).max(level).clamp(LOWEST_PEAK, HIGHEST_PEAK);
        let relative = |power: f32| (power + 1e-20).log10() - self.peak as f32;
        powers.map(|power| (relative(power).max(-RANGE) + OFFSET) / SCALE)
    }

    /// Forgets the signal.
    pub fn wipe(&mut self) {
        self.history.wipe();
        self.fft.wipe();
        self.peak = FIRST_PEAK;
    }
}
