//! A phase vocoder that moves harmonics, with their phases locked to the glottal cycle.
//!
//! Each output harmonic is the band of the input harmonic nearest to it, moved by at most half the
//! pitch and scaled to the envelope (after Laroche, 2003). All bins of a band turn together, and
//! each band turns in step with the fundamental, so the waveform keeps its pulses.

use std::f32::consts::TAU;

use multiversion::multiversion;
use realfft::num_complex::Complex32;

use super::envelope::Envelope;
use super::{Frame, Retune, VoicedRenderer};
use crate::pitch::{Framing, PITCH_RANGE_HZ};
use crate::spectrum::{Transform, at_bin, bell};

/// Pitch periods on each side of a frame's centre: just enough to part the harmonics.
const REACH_PERIODS: f32 = 1.8;
/// The window must stay well above zero over the two hops that are rendered.
const LEAST_REACH_HOPS: f32 = 2.0;
/// Harmonics up to here tell where in the glottal cycle a frame lies.
const PULSE_BAND_HZ: f32 = 3000.0;
/// The share of the measured error in that position that each frame corrects.
const LOCK_GAIN: f32 = 0.3;

pub struct PhaseVocoder {
    framing: Framing,
    transform: Transform,
    input: Vec<Complex32>,
    output: Vec<Complex32>,
    envelope: Envelope,
    /// For each input harmonic, the turn that takes the glottal cycle's phase out of it.
    unwind: Vec<Complex32>,
    previous_hz: f32,
    previous_lag: usize,
    input_phase: f32,
    output_phase: f32,
}

impl PhaseVocoder {
    pub fn new(framing: Framing) -> Self {
        let shortest = (2.0 * LEAST_REACH_HOPS) as usize * framing.hop;
        let transform = Transform::new(shortest, framing.frame_len);
        // The tracker reports a little below the stated range.
        let most_harmonics = (0.6 * framing.rate() / PITCH_RANGE_HZ.start()) as usize;
        Self {
            framing,
            input: transform.make_spectrum(),
            output: transform.make_spectrum(),
            transform,
            envelope: Envelope::new(most_harmonics),
            unwind: vec![Complex32::ZERO; most_harmonics + 1],
            previous_hz: 0.0,
            previous_lag: 0,
            input_phase: 0.0,
            output_phase: 0.0,
        }
    }

    /// Advances the output's glottal cycle to this frame's centre, and the input's to `lag` before.
    #[inline(always)]
    fn advance(&mut self, retune: Retune, spacing: f32, lag: usize) {
        // Neighbouring harmonics differ in phase by the time since the last glottal pulse.
        let spectrum = &self.input[..self.transform.bins()];
        let mut below = at_bin(spectrum, spacing);
        let mut steps = Complex32::ZERO;
        for harmonic in 2..=(PULSE_BAND_HZ / retune.hz) as usize {
            let above = at_bin(spectrum, harmonic as f32 * spacing);
            let step = above * below.conj();
            steps += step / (step.norm_sqr() + 1e-30).sqrt().sqrt();
            below = above;
        }
        if let Some(late) = retune.onset_phase {
            self.input_phase = steps.arg();
            self.output_phase = self.input_phase - TAU * late;
        } else {
            let expected = TAU * 0.5 * (retune.hz + self.previous_hz) * self.framing.hop_s();
            let fallen_back = lag as f32 - self.previous_lag as f32;
            self.input_phase -= expected * fallen_back / self.framing.hop as f32;
            let error = (steps * Complex32::cis(-self.input_phase - expected)).arg();
            let advance = expected + LOCK_GAIN * error;
            self.input_phase = (self.input_phase + advance) % TAU;
            self.output_phase = (self.output_phase + advance * retune.ratio) % TAU;
        }
        (self.previous_hz, self.previous_lag) = (retune.hz, lag);
    }

    #[inline(always)]
    fn move_harmonics(&mut self, frame: Frame, retune: Retune, spacing: f32) {
        let bins = self.transform.bins();
        let (input, output) = (&self.input[..bins], &mut self.output[..bins]);
        let count = ((bins - 1) as f32 / spacing) as usize;
        self.envelope.measure(input, spacing, count);
        let unwind_step = Complex32::cis(-self.input_phase);
        let mut unwind = Complex32::ONE;
        for slot in &mut self.unwind[..=count] {
            *slot = unwind;
            unwind *= unwind_step;
        }

        output.fill(Complex32::ZERO);
        let wind_step = Complex32::cis(self.output_phase);
        // Fewer harmonics must each be stronger to give the same loudness.
        let mut wind = Complex32::from(retune.ratio.sqrt());
        let source_step = retune.ratio / frame.colour.map_or(1.0, |colour| colour.formant_scale);
        for harmonic in 1..=((bins - 1) as f32 / (spacing * retune.ratio)) as usize {
            wind *= wind_step;
            let harmonic = harmonic as f32;
            let wanted = harmonic * source_step;
            // Past the top the harmonics are mirrored, so that lowered formants leave no empty band.
            let wanted = wanted.min(2.0 * count as f32 - wanted);
            let source = ((wanted + 0.5) as usize).clamp(1, count);
            let output_hz = harmonic * retune.ratio * retune.hz;
            let gain = self.envelope.gain(source, wanted)
                * frame.colour.map_or(1.0, |colour| colour.gain_at(output_hz));
            let centre = source as f32 * spacing;
            let shift = harmonic * retune.ratio * spacing - centre;
            add_band(input, centre, spacing, shift, wind * self.unwind[source] * gain, output);
        }
    }
}

/// Adds the `width` bins about `centre` to `output`, moved by `shift` bins and turned by `factor`.
#[inline(always)]
fn add_band(
    input: &[Complex32],
    centre: f32,
    width: f32,
    shift: f32,
    factor: Complex32,
    output: &mut [Complex32],
) {
    let whole = shift.floor();
    let upper_share = shift - whole;
    let start = (centre - 0.5 * width + 0.5) as usize;
    let end = ((centre + 0.5 * width + 0.5) as usize).min(input.len());
    for (bin, value) in (start..).zip(&input[start..end]) {
        let to = bin.wrapping_add_signed(whole as isize);
        if let Some([lower, upper]) = output.get_mut(to..to.wrapping_add(2)) {
            let moved = value * factor;
            *lower += moved * (1.0 - upper_share);
            *upper += moved * upper_share;
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn render(vocoder: &mut PhaseVocoder, frame: Frame, retune: Retune, segment: &mut [f32]) {
    let Framing { hop, frame_len, .. } = vocoder.framing;
    let period = vocoder.framing.rate() / retune.hz;
    let reach =
        (REACH_PERIODS * period).clamp(LEAST_REACH_HOPS * hop as f32, (frame_len / 2) as f32);
    let window = |offset: f32| bell(offset * (1.0 / reach));
    let samples = frame.middle(reach as usize);
    let spacing = vocoder.transform.fit(samples.len()) as f32 / period;
    vocoder.transform.forward(samples, window, &mut vocoder.input);
    // A low voice's window is longer than the look-ahead allows, and so is a little old.
    vocoder.advance(retune, spacing, frame.lag(reach as usize));
    vocoder.move_harmonics(frame, retune, spacing);
    vocoder.transform.inverse(&mut vocoder.output, segment);
    for (index, sample) in segment.iter_mut().enumerate() {
        *sample /= window((index as i32 - hop as i32) as f32);
    }
}

impl VoicedRenderer for PhaseVocoder {
    fn render(&mut self, frame: Frame, retune: Retune, segment: &mut [f32]) {
        render(self, frame, retune, segment);
    }

    fn wipe(&mut self) {
        self.transform.wipe();
        self.input.fill(Complex32::ZERO);
        self.output.fill(Complex32::ZERO);
        self.envelope.wipe();
        self.unwind.fill(Complex32::ZERO);
        (self.previous_hz, self.input_phase, self.output_phase) = (0.0, 0.0, 0.0);
        self.previous_lag = 0;
    }
}
