//! How much of one signal's waveform is in another, whatever filter and delay lie between them.
//!
//! Both are cut into short spectra, and each cell keeps only its phase, so that a leak counts as
//! much in a quiet cell as in a loud one. A copy gives 1, and unrelated signals give about one over
//! the number of frames.

use std::f32::consts::PI;
use std::fmt;
use std::ops::Range;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

const FRAME_S: f32 = 0.032;
const HOPS_PER_FRAME: usize = 4;
const BAND_EDGES_HZ: [f32; 11] = [60.0, 500.0, 1e3, 2e3, 3e3, 4e3, 6e3, 8e3, 12e3, 16e3, 24e3];

/// The band and lag at which two signals are most alike.
pub struct Peak {
    pub coherence: f32,
    band_hz: Range<f32>,
    lag_s: f32,
}

impl fmt::Display for Peak {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { coherence, band_hz, lag_s } = self;
        write!(f, "coherence {coherence:.5} in {band_hz:?} Hz at a lag of {lag_s:.3} s")
    }
}

/// Phase by bin, then by frame.
fn phases(samples: &[f32], frame_len: usize, planner: &mut FftPlanner<f32>) -> Vec<Vec<Complex32>> {
    let fft = planner.plan_fft_forward(frame_len);
    let window: Vec<f32> =
        (0..frame_len).map(|n| (PI * n as f32 / frame_len as f32).sin().powi(2)).collect();
    let mut bins = vec![Vec::new(); frame_len / 2];
    for frame in samples.windows(frame_len).step_by(frame_len / HOPS_PER_FRAME) {
        let mut spectrum: Vec<Complex32> =
            frame.iter().zip(&window).map(|(sample, weight)| (sample * weight).into()).collect();
        fft.process(&mut spectrum);
        for (bin, value) in bins.iter_mut().zip(spectrum) {
            bin.push(value / (value.norm_sqr() + 1e-24).sqrt());
        }
    }
    bins
}

/// Searches every band, and every lag at which the signals overlap.
pub fn peak(input: &[f32], output: &[f32], rate_hz: u32) -> Peak {
    let mut planner = FftPlanner::new();
    let frame_len = (FRAME_S * rate_hz as f32) as usize;
    let [input, output] = [input, output].map(|samples| phases(samples, frame_len, &mut planner));
    let frames = input[0].len();
    let lags = (2 * frames).next_power_of_two();
    let (forward, inverse) = (planner.plan_fft_forward(lags), planner.plan_fft_inverse(lags));
    let along_time = |bin: &[Complex32]| {
        let mut padded = bin.to_vec();
        padded.resize(lags, Complex32::ZERO);
        forward.process(&mut padded);
        padded
    };
    let bands = BAND_EDGES_HZ.windows(2).filter(|edges| edges[1] <= rate_hz as f32 / 2.0);
    let peaks = bands.map(|edges| {
        let bins = (edges[0] * FRAME_S).ceil() as usize..(edges[1] * FRAME_S) as usize;
        let mut by_lag = vec![0.0; lags];
        for bin in bins.clone() {
            let pairs = along_time(&output[bin]).into_iter().zip(along_time(&input[bin]));
            let mut correlation: Vec<_> =
                pairs.map(|(output, input)| output * input.conj()).collect();
            inverse.process(&mut correlation);
            for (sum, value) in by_lag.iter_mut().zip(correlation) {
                *sum += (value / (lags * frames) as f32).norm_sqr();
            }
        }
        let (lag, sum) = by_lag.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let hops = if lag < lags / 2 { lag as f32 } else { lag as f32 - lags as f32 };
        Peak {
            coherence: sum / bins.len() as f32,
            band_hz: edges[0]..edges[1],
            lag_s: hops * FRAME_S / HOPS_PER_FRAME as f32,
        }
    });
    peaks.max_by(|a, b| a.coherence.total_cmp(&b.coherence)).unwrap()
}
