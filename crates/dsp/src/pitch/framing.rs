//! How the pitch engine divides time.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::EngineError;
use crate::band::decimation;

/// The longest that a [`PitchEngine`](super::PitchEngine) holds a sample, block fill included.
pub const MAX_HOLD: Duration = Duration::from_millis(32);

const RATES_HZ: RangeInclusive<u32> = 8000..=192_000;
const HOP_S: f32 = 0.005;
const FRAME_S: f32 = 0.072;
pub const ANALYSIS_LOOKAHEAD_S: f32 = FRAME_S / 2.0;
/// With less, the start of a keypad's tone would be rendered before the key is found.
const SHIFTING_LOOKAHEAD_S: f32 = 0.025;

/// Lengths in samples. Each hop completes one frame, whose centre is `lookahead` samples old.
#[derive(Debug, Clone, Copy)]
pub struct Framing {
    pub rate_hz: u32,
    pub hop: usize,
    pub lookahead: usize,
    pub frame_len: usize,
}

impl Framing {
    /// For analysis alone, which can wait for half a frame.
    pub fn new(rate_hz: u32) -> Result<Self, EngineError> {
        Self::with_lookahead(rate_hz, ANALYSIS_LOOKAHEAD_S)
    }

    pub fn for_shifting(rate_hz: u32) -> Result<Self, EngineError> {
        Self::with_lookahead(rate_hz, SHIFTING_LOOKAHEAD_S)
    }

    fn with_lookahead(rate_hz: u32, lookahead_s: f32) -> Result<Self, EngineError> {
        if !RATES_HZ.contains(&rate_hz) {
            return Err(EngineError::UnsupportedRate(rate_hz));
        }
        // The tracker works at a lower rate, where a hop must be whole samples too.
        let unit = decimation(rate_hz);
        let samples =
            |seconds: f32| (seconds * rate_hz as f32 / unit as f32).round() as usize * unit;
        let [hop, lookahead, frame_len] = [HOP_S, lookahead_s, FRAME_S].map(samples);
        Ok(Self { rate_hz, hop, lookahead, frame_len })
    }

    /// From a frame's start.
    pub fn centre(&self) -> usize {
        self.frame_len - self.lookahead
    }

    pub fn rate(&self) -> f32 {
        self.rate_hz as f32
    }

    pub fn hop_s(&self) -> f32 {
        self.hop as f32 / self.rate()
    }
}
