//! How much a voiced frame says about the talker, as against hum and voices in the background.

use super::mean::RunningMean;
use crate::pitch::tracker::Voiced;

const LEVEL_MEMORY_S: f32 = 1.0;
/// Frames below this share of the talker's level count ever less.
const NEAR_SHARE: f32 = 0.15;
/// Quiet frames still pull the level down, so that a quieter talker is heard in the end.
const LEAST_PULL: f32 = 0.25;
/// A voice this many times louder shows that what came before was background.
const FOREGROUND_RATIO: f32 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Evidence {
    /// The share of earlier evidence that still counts.
    pub kept: f32,
    pub weight_s: f32,
}

#[derive(Default)]
pub struct Attention {
    talker_level: RunningMean,
}

impl Attention {
    pub fn weigh(&mut self, voiced: Voiced, hop_s: f32) -> Evidence {
        let (sureness, talker) = (voiced.sureness(), &mut self.talker_level);
        let loudness = voiced.level / talker.value.max(1e-9);
        let nearness = (loudness / NEAR_SHARE).clamp(0.01, 1.0).powi(2);
        let kept = if sureness > 0.5 { (FOREGROUND_RATIO / loudness).min(1.0) } else { 1.0 };
        talker.weight_s *= kept;
        talker.add(voiced.level, hop_s * sureness * nearness.max(LEAST_PULL), LEVEL_MEMORY_S);
        Evidence { kept, weight_s: hop_s * sureness * nearness }
    }
}
