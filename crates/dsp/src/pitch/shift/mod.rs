//! The renderers that make a frame's output: two for voiced sounds, and one for all else.

mod envelope;
mod marks;
mod overlap_add;
mod undertone;
mod unvoiced;
mod vocoder;

pub use self::overlap_add::OverlapAdd;
pub use self::unvoiced::Scrambler;
pub use self::vocoder::PhaseVocoder;
use super::colour::Colour;

/// The input around one instant, and how its timbre changes.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub samples: &'a [f32],
    /// One look-ahead before their end.
    pub centre: usize,
    pub colour: Option<&'a Colour>,
}

impl<'a> Frame<'a> {
    /// How much earlier than the centre a window must lie, to have `reach` samples on each side.
    pub fn lag(&self, reach: usize) -> usize {
        (self.centre + reach).saturating_sub(self.samples.len())
    }

    /// The samples of that window.
    pub fn middle(&self, reach: usize) -> &'a [f32] {
        &self.samples[self.centre - self.lag(reach) - reach..][..2 * reach]
    }
}

/// The pitch of a voiced frame, before and after.
#[derive(Debug, Clone, Copy)]
pub struct Retune {
    pub hz: f32,
    /// Output pitch over input pitch.
    pub ratio: f32,
    /// After an unvoiced frame, the share of a period by which the output's pulses start late.
    pub onset_phase: Option<f32>,
}

/// Gives voiced frames a new pitch.
pub trait VoicedRenderer: Send {
    /// Writes the hop before the frame's centre and the hop after it, with no fade.
    fn render(&mut self, frame: Frame, retune: Retune, segment: &mut [f32]);

    /// Forgets all signal.
    fn wipe(&mut self);
}
