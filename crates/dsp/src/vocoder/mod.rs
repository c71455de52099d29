//! Speech from a description of it. A vocoder never sees the input, so it cannot leak it.

mod griffin_lim;
mod source_filter;
#[cfg(test)]
mod tests;

use self::griffin_lim::GriffinLim;
use self::source_filter::SourceFilter;
use crate::highpass::HighPass;
use crate::limiter::Limiter;

/// The rate of the neural models and the vocoders.
pub const RATE_HZ: u32 = 16_000;
/// Samples from one [`Frame`] to the next.
pub const FRAME_LEN: usize = 160;
/// Points of a [`Frame`]'s curves, evenly spaced from 0 Hz to half the rate.
pub const BINS: usize = 257;
/// The distance between those points.
pub const BIN_HZ: f32 = RATE_HZ as f32 / (2 * (BINS - 1)) as f32;

const LOW_CUT_HZ: f32 = 40.0;
const NOISE_SEED: u64 = 0x5eed;

/// Speech at one instant.
#[derive(Clone)]
pub struct Frame {
    /// The envelope: its mean over frequency is the mean square of the samples.
    pub power: [f32; BINS],
    /// The part of the power that is noise, from 0 to 1. The rest is harmonics.
    pub noise_share: [f32; BINS],
    /// From 50 to 600 Hz, even where there are no harmonics.
    pub pitch_hz: f32,
}

impl Frame {
    /// No sound.
    pub const SILENT: Self = Self { power: [0.0; BINS], noise_share: [1.0; BINS], pitch_hz: 160.0 };

    fn is_silent(&self) -> bool {
        self.power.iter().all(|&power| power == 0.0)
    }
}

/// How frames become sound.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum VocoderKind {
    /// Pulses and noise through a minimum-phase filter.
    #[default]
    SourceFilter,
    /// Phases found by iteration, to fit a spectrogram.
    GriffinLim,
}

impl VocoderKind {
    /// As [`Vocoder::delay`].
    pub fn delay(self) -> usize {
        Vocoder::new(self).delay()
    }
}

trait Synthesis: Send {
    fn delay(&self) -> usize;
    fn render(&mut self, frame: &Frame, output: &mut [f32; FRAME_LEN]);
    fn wipe(&mut self);
}

/// Renders frames. The same frames give the same samples, which stay under full scale.
pub struct Vocoder {
    synthesis: Box<dyn Synthesis>,
    low_cut: HighPass,
    limiter: Limiter,
}

impl Vocoder {
    /// A vocoder that has rendered nothing.
    pub fn new(kind: VocoderKind) -> Self {
        Self {
            synthesis: match kind {
                VocoderKind::SourceFilter => Box::new(SourceFilter::new()),
                VocoderKind::GriffinLim => Box::new(GriffinLim::new()),
            },
            low_cut: HighPass::new(LOW_CUT_HZ, RATE_HZ as f32),
            limiter: Limiter::new(RATE_HZ, FRAME_LEN),
        }
    }

    /// The samples from the end of [`render`](Self::render)'s output to its frame's instant.
    pub fn delay(&self) -> usize {
        self.synthesis.delay() + self.limiter.delay()
    }

    /// Takes the next frame, and writes the next samples.
    pub fn render(&mut self, frame: &Frame, output: &mut [f32; FRAME_LEN]) {
        self.synthesis.render(frame, output);
        self.low_cut.process(output);
        self.limiter.process(output);
    }

    /// Makes it as new.
    pub fn wipe(&mut self) {
        self.synthesis.wipe();
        self.low_cut.wipe();
        self.limiter.wipe();
    }
}

/// Moves `samples` one frame toward the start, and fills the end with zeros.
fn advance(samples: &mut [f32]) {
    samples.copy_within(FRAME_LEN.., 0);
    let kept = samples.len() - FRAME_LEN;
    samples[kept..].fill(0.0);
}
