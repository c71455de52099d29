//! Pitch-synchronous overlap-add (Moulines and Charpentier, 1990): each output pulse is a grain cut
//! about the nearest glottal pulse of the input.
//!
//! Grains pass through a spectrum, where they are recoloured and placed between samples.

use std::f32::consts::TAU;

use realfft::num_complex::Complex32;

use super::undertone::UndertoneFilter;
use super::{Frame, Retune, VoicedRenderer, marks};
use crate::pitch::colour::recolour;
use crate::pitch::{Framing, PITCH_RANGE_HZ};
use crate::spectrum::{Transform, fade};

/// Room for a grain to grow as it is recoloured.
const GRAIN_MARGIN: f32 = 1.3;
/// Zeros about a grain make its spectrum smooth enough to interpolate.
const PADDING: f32 = 1.5;
/// A grain reaches one input period each way, or this many output periods if that is less.
const REACH_OUTPUT_PERIODS: f32 = 1.6;

/// Positions are in samples from the start of the current frame.
pub struct OverlapAdd {
    framing: Framing,
    undertones: UndertoneFilter,
    transform: Transform,
    input: Vec<Complex32>,
    output: Vec<Complex32>,
    grain: Vec<f32>,
    /// The grains so far, on the frame's own time axis.
    sum: Vec<f32>,
    mark: f32,
    next_pulse: f32,
}

impl OverlapAdd {
    pub fn new(framing: Framing) -> Self {
        // The tracker reports a little below the stated range.
        let longest_period = 1.1 * framing.rate() / PITCH_RANGE_HZ.start();
        let longest_grain = 2 * (GRAIN_MARGIN * longest_period) as usize;
        let transform = Transform::new(framing.hop, (PADDING * longest_grain as f32) as usize);
        Self {
            framing,
            input: transform.make_spectrum(),
            output: transform.make_spectrum(),
            undertones: UndertoneFilter::new(framing.frame_len),
            transform,
            grain: vec![0.0; longest_grain],
            sum: vec![0.0; framing.centre() + framing.hop + longest_grain + 1],
            mark: 0.0,
            next_pulse: 0.0,
        }
    }

    /// The onset's phase at which the output's pulses start where the input's are.
    pub fn own_phase(&self, frame: Frame, hz: f32) -> f32 {
        let period = self.framing.rate() / hz;
        let mark = marks::first(frame.samples, frame.centre as f32, period);
        ((mark - (frame.centre - self.framing.hop) as f32) / period + 0.5).fract()
    }

    /// Adds the grain about the current mark at the next pulse.
    fn add_grain(&mut self, frame: Frame, period: f32, reach: f32, gain: f32) {
        let (mark, pulse) = (self.mark as usize, self.next_pulse as usize);
        let cut = (reach as usize).min(mark).min(frame.samples.len().saturating_sub(mark));
        if cut == 0 {
            return;
        }
        let samples = self.undertones.apply(frame.samples, mark - cut..mark + cut, period);
        let grain = &mut self.grain[..2 * (GRAIN_MARGIN * reach) as usize];
        let size = self.transform.fit((PADDING * grain.len() as f32) as usize) as f32;
        let (bins, per_sample) = (self.transform.bins(), 1.0 / cut as f32);
        self.transform.forward(
            samples,
            |offset| fade(1.0 - offset.abs() * per_sample),
            &mut self.input,
        );
        let output = &mut self.output[..bins];
        recolour(frame.colour, &self.input[..bins], self.framing.rate() / size, output);
        let scale = frame.colour.map_or(1.0, |colour| colour.formant_scale);
        let step =
            Complex32::cis(TAU * (self.mark.fract() / scale - self.next_pulse.fract()) / size);
        let mut turn = Complex32::from(gain);
        for value in output.iter_mut() {
            *value *= turn;
            turn *= step;
        }
        self.transform.inverse(output, grain);
        let early = (grain.len() / 2).saturating_sub(pulse);
        let start = pulse.saturating_sub(grain.len() / 2);
        for (slot, sample) in self.sum[start..].iter_mut().zip(&grain[early..]) {
            *slot += sample;
        }
    }

    /// Moves the time axis on by a hop, or starts it afresh at an onset.
    fn advance(&mut self, frame: Frame, retune: Retune, period: f32) {
        let (hop, centre) = (self.framing.hop, frame.centre);
        if let Some(late) = retune.onset_phase {
            self.sum.fill(0.0);
            self.mark = marks::first(frame.samples, centre as f32, period);
            self.next_pulse = (centre - hop) as f32 + (late - 0.5) * period / retune.ratio;
        } else {
            self.sum.copy_within(hop.., 0);
            let kept = self.sum.len() - hop;
            self.sum[kept..].fill(0.0);
            self.mark = (self.mark - hop as f32).max(period);
            self.next_pulse -= hop as f32;
        }
    }
}

impl VoicedRenderer for OverlapAdd {
    fn render(&mut self, frame: Frame, retune: Retune, segment: &mut [f32]) {
        let (hop, centre) = (self.framing.hop, frame.centre);
        let period = self.framing.rate() / retune.hz;
        self.advance(frame, retune, period);
        let reach = period.min(REACH_OUTPUT_PERIODS * period / retune.ratio);
        // Sparser pulses must each be stronger; denser ones are also cut shorter, and lose by it.
        let gain = retune.ratio.powf(if retune.ratio < 1.0 { -0.5 } else { -0.25 });
        while self.next_pulse < (centre + hop) as f32 + reach {
            while self.mark + 0.5 * period < self.next_pulse
                && let Some(mark) = marks::next(frame.samples, self.mark, period)
                && mark + reach <= frame.samples.len() as f32
            {
                self.mark = mark;
            }
            self.add_grain(frame, period, reach, gain);
            self.next_pulse += period / retune.ratio;
        }
        segment.copy_from_slice(&self.sum[centre - hop..centre + hop]);
    }

    fn wipe(&mut self) {
        self.undertones.wipe();
        self.transform.wipe();
        self.input.fill(Complex32::ZERO);
        self.output.fill(Complex32::ZERO);
        self.grain.fill(0.0);
        self.sum.fill(0.0);
        (self.mark, self.next_pulse) = (0.0, 0.0);
    }
}
