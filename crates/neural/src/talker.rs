//! Keeps a bystander as far below the main talker as the microphone heard them.
//!
//! The model speaks all that it understands at one loudness, so this turns it down again. Levels
//! are in decibels, and rates are for each 20 ms step.

use std::collections::VecDeque;

/// A sound is judged by the loudest step around it, so that a word's soft parts are not cut.
const STEPS_BEHIND: usize = 12;
/// Down to here, speech is the main talker's.
const FULL_LEVEL_WITHIN: f32 = 9.0;
/// From here down, it is as quiet as it came.
const TRUE_LEVEL_BELOW: f32 = 16.0;
const FASTEST_RISE: f32 = 0.4;
/// After a lasting drop, as when the microphone is turned down, the new level becomes the main one.
const SLOW_FALL: f32 = 0.008;
const FASTEST_GAIN_FALL: f32 = 4.0;
/// Under one step of 16-bit samples.
const SILENCE: f32 = -95.0;

pub struct MainTalker {
    /// Oldest first. The step that is being spoken has `STEPS_BEHIND` before it.
    levels: VecDeque<f32>,
    main_level: Option<f32>,
    gain: f32,
}

impl MainTalker {
    /// `steps_ahead` is how far the input leads the output.
    pub fn new(steps_ahead: usize) -> Self {
        let levels = vec![f32::MIN; STEPS_BEHIND + 1 + steps_ahead].into();
        Self { levels, main_level: None, gain: 0.0 }
    }

    /// Takes a step of input and the model's verdict on an earlier one, and gives that one's gain
    /// as a ratio of powers.
    pub fn gain(&mut self, input: &[f32], is_speech: bool) -> f32 {
        let power = input.iter().map(|sample| sample * sample).sum::<f32>() / input.len() as f32;
        self.levels.pop_front();
        self.levels.push_back(10.0 * (power + 1e-20).log10());
        let loudest = self.levels.iter().copied().fold(f32::MIN, f32::max);
        if loudest < SILENCE {
            return 0.0;
        }
        // Only speech counts: a slammed door is no talker.
        if is_speech && self.levels[STEPS_BEHIND] > loudest - 12.0 {
            let main_level = self.main_level.get_or_insert(loudest);
            *main_level += match loudest - *main_level {
                above if above > 0.0 => (0.05 * above).min(FASTEST_RISE),
                near if near > -FULL_LEVEL_WITHIN => 0.02 * near,
                _ => -SLOW_FALL,
            };
        }
        let below = self.main_level.map_or(0.0, |main_level| main_level - loudest);
        let share = (below - FULL_LEVEL_WITHIN) / (TRUE_LEVEL_BELOW - FULL_LEVEL_WITHIN);
        self.gain = (-below * share.clamp(0.0, 1.0)).max(self.gain - FASTEST_GAIN_FALL);
        10f32.powf(self.gain / 10.0)
    }

    /// Forgets the signal, and keeps the main talker's level.
    pub fn wipe(&mut self) {
        self.levels.iter_mut().for_each(|level| *level = f32::MIN);
        self.gain = 0.0;
    }
}
