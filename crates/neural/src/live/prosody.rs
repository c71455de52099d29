//! Where the output's intonation comes from.

use std::collections::VecDeque;

use speech_privacy_dsp::EngineError;
use speech_privacy_dsp::pitch::IntonationFollower;
use speech_privacy_dsp::vocoder::{FRAME_LEN, RATE_HZ};

/// Every speaker's standard deviation becomes this.
const SPREAD_OCTAVES: f32 = 2.5 / 12.0;
/// The share of the way to the speaker's pitch that each frame goes.
const GLIDE: f32 = 0.6;

/// Whose intonation is heard.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prosody {
    /// The model predicts it from the words.
    #[default]
    Replace,
    /// It follows the speaker's, without their mean and range.
    Keep,
}

/// The speaker's intonation, held back to meet the model's frames.
pub(crate) struct KeptIntonation {
    follower: IntonationFollower,
    waiting: VecDeque<Option<f32>>,
    octaves: f32,
}

impl KeptIntonation {
    pub fn new(model_delay: usize) -> Result<Self, EngineError> {
        let follower = IntonationFollower::new(RATE_HZ)?;
        let frames = (model_delay.saturating_sub(follower.delay()) + FRAME_LEN / 2) / FRAME_LEN;
        let mut waiting = VecDeque::with_capacity(frames + 1);
        waiting.resize(frames, None);
        Ok(Self { follower, waiting, octaves: 0.0 })
    }

    /// Takes a frame of input, and gives the intonation of the frame that is being spoken.
    pub fn push(&mut self, input: &[f32; FRAME_LEN]) -> f32 {
        self.waiting.push_back(self.follower.push(input));
        // Where the speaker is unvoiced, the next voiced frame is the best guide.
        if let Some(spreads) = self.waiting.iter().find_map(|&spreads| spreads) {
            self.octaves += GLIDE * (spreads * SPREAD_OCTAVES - self.octaves);
        }
        self.waiting.pop_front();
        self.octaves
    }

    pub fn wipe(&mut self) {
        self.follower.wipe();
        self.waiting.iter_mut().for_each(|spreads| *spreads = None);
        self.octaves = 0.0;
    }
}
