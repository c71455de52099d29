//! Where a result still holds its original's waveform, by cross-correlation with the phase
//! transform (Knapp and Carter, 1976). That ignores level and colour, which a pseudo-voice shares.

use std::collections::VecDeque;
use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use speech_privacy_media::Decoder;

use crate::detection::feed::Feed;

/// The band that every recording has.
const RATE_HZ: u32 = 8000;
const FRAME: usize = 4096;
const HOP: usize = FRAME / 2;
/// 128 ms, which covers the delay of codecs.
const MOST_LAG: usize = 1024;
/// Bins this far under a frame's strongest hold only its leakage, which two tones would share.
const FAINT: f32 = 3e-3;
/// The correlation, from 0 to 1, that shows the original in one frame.
const IN_A_FRAME: f32 = 0.3;
/// A faint copy shows only over four seconds.
const LONG_FRAMES: usize = 16;
/// In standard deviations.
const BEYOND_CHANCE: f32 = 8.0;

pub struct Comparison {
    /// By the result's channel.
    pub shared: Vec<Vec<Range<f64>>>,
    /// Of the original and of the result.
    pub seconds: [f64; 2],
}

struct Transforms(Arc<dyn RealToComplex<f32>>, Arc<dyn ComplexToReal<f32>>);

/// The spectra of a frame that was made white, and of its square.
struct White([Vec<Complex32>; 2]);

/// How one frame of two signals agrees.
#[derive(Clone)]
struct Agreement {
    /// At each lag, the correlation over what chance would give. Two clicks correlate by chance.
    scores: Vec<f32>,
    is_copy: bool,
}

impl Transforms {
    fn forward(&self, samples: impl Iterator<Item = f32>) -> Vec<Complex32> {
        let mut bins = self.0.make_output_vec();
        self.0.process(&mut samples.collect::<Vec<_>>(), &mut bins).expect("it is a frame long");
        bins
    }

    fn inverse(&self, bins: impl Iterator<Item = Complex32>) -> Vec<f32> {
        let mut bins: Vec<_> = bins.map(|bin| bin / FRAME as f32).collect();
        (bins[0].im, bins[FRAME / 2].im) = (0.0, 0.0);
        let mut samples = self.1.make_output_vec();
        self.1.process(&mut bins, &mut samples).expect("the first and last bins are real");
        samples
    }

    fn whitened(&self, sound: &[f32]) -> White {
        let window = |n: usize| (PI * n as f32 / FRAME as f32).sin().powi(2);
        let mut bins =
            self.forward((0..FRAME).map(|n| sound.get(n).map_or(0.0, |x| x * window(n))));
        let floor = FAINT * bins.iter().map(Complex32::norm_sqr).fold(0.0, f32::max).sqrt() + 1e-12;
        bins.iter_mut().for_each(|bin| *bin /= bin.norm_sqr().sqrt().max(floor));
        let squares = self.forward(self.inverse(bins.iter().copied()).into_iter().map(|x| x * x));
        White([bins, squares])
    }

    fn agreement(&self, one: &White, other: &White) -> Agreement {
        let [correlation, variance] = [0, 1].map(|part| {
            let mut lags =
                self.inverse(one.0[part].iter().zip(&other.0[part]).map(|(a, b)| a * b.conj()));
            lags.drain(MOST_LAG..FRAME - MOST_LAG);
            lags
        });
        let pairs = correlation.iter().zip(variance);
        let scores: Vec<_> =
            pairs.map(|(value, variance)| value / variance.max(1e-7).sqrt()).collect();
        let shows = |(value, score): (&f32, &f32)| {
            value.abs() >= IN_A_FRAME && score.abs() >= BEYOND_CHANCE
        };
        Agreement { is_copy: correlation.iter().zip(&scores).any(shows), scores }
    }
}

/// How many of the last frames show the original.
fn frames_shared(recent: &VecDeque<Agreement>) -> usize {
    if recent[recent.len() - 1].is_copy {
        return 1;
    }
    let mut sums = vec![0.0; 2 * MOST_LAG];
    for frame in recent.iter().filter(|frame| !frame.is_copy) {
        sums.iter_mut().zip(&frame.scores).for_each(|(sum, score)| *sum += score);
    }
    let usual = (sums.iter().map(|x| x * x).sum::<f32>() / sums.len() as f32).sqrt().max(1.0);
    if sums.iter().any(|sum| sum.abs() > BEYOND_CHANCE * usual) { recent.len() } else { 0 }
}

/// Each channel of `result` is compared with each of `original`.
pub fn compare(original: Decoder, result: Decoder, progress: &dyn Fn(f64)) -> Result<Comparison> {
    let mut planner = RealFftPlanner::new();
    let transforms = Transforms(planner.plan_fft_forward(FRAME), planner.plan_fft_inverse(FRAME));
    let mut feeds =
        [Feed::of_each_channel(original, RATE_HZ)?, Feed::of_each_channel(result, RATE_HZ)?];
    // So that the first samples lie in the middle of a frame.
    feeds.iter_mut().flat_map(|feed| &mut feed.sounds).for_each(|sound| sound.resize(HOP, 0.0));
    let [sources, channels] = feeds.each_ref().map(|feed| feed.sounds.len());
    let (mut recent, mut shared) =
        (vec![VecDeque::new(); sources * channels], vec![Vec::<Range<f64>>::new(); channels]);
    let time = |hops: usize| (hops * HOP) as f64 / f64::from(RATE_HZ);
    for frame in 0usize.. {
        for feed in &mut feeds {
            while feed.sounds[0].len() < FRAME && feed.advance(progress)? {}
        }
        if feeds.iter().all(|feed| feed.sounds[0].is_empty()) {
            break;
        }
        let [before, after] = feeds.each_ref().map(|feed| {
            feed.sounds.iter().map(|sound| transforms.whitened(sound)).collect::<Vec<_>>()
        });
        for (pair, recent) in recent.iter_mut().enumerate() {
            let (channel, source) = (pair / sources, pair % sources);
            recent.push_back(transforms.agreement(&after[channel], &before[source]));
            recent.drain(..recent.len().saturating_sub(LONG_FRAMES));
            if let count @ 1.. = frames_shared(recent) {
                let mut new = time(frame.saturating_sub(count))..time(frame + 1);
                while let Some(last) = shared[channel].pop_if(|last| last.end >= new.start) {
                    new.start = new.start.min(last.start);
                }
                shared[channel].push(new);
            }
        }
        feeds
            .iter_mut()
            .flat_map(|feed| &mut feed.sounds)
            .for_each(|sound| drop(sound.drain(..HOP.min(sound.len()))));
    }
    Ok(Comparison { shared, seconds: feeds.map(|feed| feed.seconds()) })
}
