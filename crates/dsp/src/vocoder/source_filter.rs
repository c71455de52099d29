//! A pulse for each period and a burst of noise for each 5 ms, through the envelope's filter.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use realfft::num_complex::Complex32;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Cos, Exp, Ln, Sin};

use super::{BIN_HZ, BINS, FRAME_LEN, Frame, NOISE_SEED, RATE_HZ, Synthesis, advance};
use crate::spectrum::Fft;

const SIZE: usize = 2 * (BINS - 1);
const BURST_LEN: usize = FRAME_LEN / 2;
/// Room before a pulse for the ringing of a delay that is not a whole number of samples.
const LEAD: usize = 12;
/// The end of a response holds what wrapped around from before its start.
const RESPONSE_LEN: usize = SIZE - 48;
const LEAST_POWER: f32 = 1e-11;
/// An envelope says nothing below the pitch, and left as it is would thump there.
const ROLL_OFF_HZ: f32 = 60.0;

type Curve = [f32; BINS];

static LOW_ROLL_OFF: LazyLock<Curve> = LazyLock::new(|| {
    curve(|bin| {
        let squared = (bin as f32 * BIN_HZ / ROLL_OFF_HZ).powi(2);
        (squared + 0.03) / (squared + 1.0)
    })
});
/// A fractional delay has no value at half the rate.
static PULSE_TAPER: LazyLock<Curve> = LazyLock::new(|| {
    curve(|bin| 0.5 - 0.5 * (PI * ((BINS - 1 - bin) as f32 / 12.0).min(1.0)).cos())
});

#[inline(always)]
fn curve(value_at: impl Fn(usize) -> f32) -> Curve {
    let mut curve = [0.0; BINS];
    curve.iter_mut().enumerate().for_each(|(bin, slot)| *slot = value_at(bin));
    curve
}

/// A frame in the form in which it is interpolated.
struct Filter {
    /// With `phase`, the logarithm of the minimum-phase response.
    log_gain: Curve,
    phase: Curve,
    harmonic_gain: Curve,
    noise_gain: Curve,
    pitch_hz: f32,
    is_silent: bool,
}

impl Filter {
    fn new(frame: &Frame, fft: &mut Fft) -> Self {
        let roll_off = &*LOW_ROLL_OFF;
        let mut log_gain = curve(|bin| frame.power[bin] * roll_off[bin] + LEAST_POWER);
        Ln {}.map_mut(&mut log_gain);
        log_gain.iter_mut().for_each(|level| *level *= 0.5);
        fft.bins.iter_mut().zip(log_gain).for_each(|(slot, level)| *slot = level.into());
        fft.inverse();
        // Folding the cepstrum onto positive times gives the minimum phase.
        fft.time[1..SIZE / 2].iter_mut().for_each(|value| *value *= 2.0);
        fft.time[SIZE / 2 + 1..].fill(0.0);
        fft.forward();
        let bins = &fft.bins[..BINS];
        Self {
            log_gain,
            phase: curve(|bin| bins[bin].im),
            harmonic_gain: curve(|bin| (1.0 - frame.noise_share[bin]).sqrt()),
            noise_gain: curve(|bin| frame.noise_share[bin].sqrt()),
            pitch_hz: frame.pitch_hz,
            is_silent: frame.is_silent(),
        }
    }
}

pub struct SourceFilter {
    fft: Fft,
    earlier: Filter,
    later: Filter,
    /// Output so far, from the earlier frame's instant on.
    sum: [f32; FRAME_LEN + RESPONSE_LEN],
    /// Progress toward the next pulse, from 0 to 1.
    cycle: f32,
    random: fastrand::Rng,
}

fn between(earlier: f32, later: f32, progress: f32) -> f32 {
    earlier + (later - earlier) * progress
}

impl SourceFilter {
    pub fn new() -> Self {
        LazyLock::force(&PULSE_TAPER);
        let mut fft = Fft::new(SIZE);
        let [earlier, later] = [(); 2].map(|()| Filter::new(&Frame::SILENT, &mut fft));
        let (sum, random) = ([0.0; _], fastrand::Rng::with_seed(NOISE_SEED));
        Self { fft, earlier, later, sum, cycle: 0.0, random }
    }

    /// Filters the spectrum in `fft` as the envelope is at sample `at`, and adds it at `start`,
    /// later by a `delay` that need not be whole.
    fn add_filtered(&mut self, start: usize, at: usize, delay: f32, gains: fn(&Filter) -> &Curve) {
        let progress = ((at + LEAD) as f32 / FRAME_LEN as f32).min(1.0);
        let now = |part: fn(&Filter) -> &Curve| {
            let (earlier, later) = (part(&self.earlier), part(&self.later));
            curve(|bin| between(earlier[bin], later[bin], progress))
        };
        let (gain, mut size, phase) = (now(gains), now(|f| &f.log_gain), now(|f| &f.phase));
        let turn = TAU * delay / SIZE as f32;
        let [mut cosine, mut sine] = [curve(|bin| phase[bin] - turn * bin as i32 as f32); 2];
        Exp {}.map_mut(&mut size);
        Cos::new().map_mut(&mut cosine);
        Sin::new().map_mut(&mut sine);
        for (bin, value) in self.fft.bins[..BINS].iter_mut().enumerate() {
            *value *= Complex32::new(cosine[bin], sine[bin]) * (size[bin] * gain[bin]);
        }
        self.fft.inverse();
        let response = &self.fft.time[..RESPONSE_LEN];
        self.sum[start..].iter_mut().zip(response).for_each(|(sum, sample)| *sum += sample);
    }

    fn add_pulses(&mut self) {
        let has_harmonics = |filter: &Filter| filter.harmonic_gain.iter().any(|&gain| gain > 0.0);
        if !has_harmonics(&self.earlier) && !has_harmonics(&self.later) {
            return;
        }
        for at in 0..FRAME_LEN {
            let progress = at as f32 / FRAME_LEN as f32;
            let period =
                RATE_HZ as f32 / between(self.earlier.pitch_hz, self.later.pitch_hz, progress);
            let samples_left = (1.0 - self.cycle) * period;
            self.cycle += 1.0 / period;
            if self.cycle >= 1.0 {
                self.cycle -= 1.0;
                let pulse = PULSE_TAPER.iter().map(|taper| period.sqrt() * taper);
                self.fft.bins.iter_mut().zip(pulse).for_each(|(slot, size)| *slot = size.into());
                self.add_filtered(at, at, LEAD as f32 + samples_left, |filter| {
                    &filter.harmonic_gain
                });
            }
        }
    }

    fn add_noise(&mut self) {
        for start in (0..FRAME_LEN).step_by(BURST_LEN) {
            self.fft.time.fill(0.0);
            for slot in &mut self.fft.time[LEAD..][..BURST_LEN] {
                *slot = (self.random.f32() - 0.5) * 12f32.sqrt();
            }
            self.fft.forward();
            self.add_filtered(start, start + BURST_LEN / 2, 0.0, |filter| &filter.noise_gain);
        }
    }
}

impl Synthesis for SourceFilter {
    fn delay(&self) -> usize {
        0
    }

    fn render(&mut self, frame: &Frame, output: &mut [f32; FRAME_LEN]) {
        self.earlier = std::mem::replace(&mut self.later, Filter::new(frame, &mut self.fft));
        if !(self.earlier.is_silent && self.later.is_silent) {
            self.add_pulses();
            self.add_noise();
        }
        output.copy_from_slice(&self.sum[..FRAME_LEN]);
        advance(&mut self.sum);
    }

    fn wipe(&mut self) {
        self.fft.wipe();
        *self = Self::new();
    }
}
