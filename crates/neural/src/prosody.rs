//! Where the output's intonation comes from. It is in octaves from the voice's usual pitch.

use std::collections::VecDeque;

use speech_privacy_dsp::pitch::{IntonationFollower, PitchTracker, Voiced};

/// Every speaker's standard deviation becomes this.
const SPREAD_OCTAVES: f32 = 2.5 / 12.0;
/// The share of the way to the speaker's pitch that each frame goes.
const GLIDE: f32 = 0.6;
/// In standard deviations: where the pitch becomes high at first, and how far that may move.
const FIRST_THRESHOLD: f32 = 1.1;
const THRESHOLDS: [f32; 2] = [0.5, 2.1];
const HYSTERESIS: f32 = 0.5;
/// How often a voice is high tells who it is, and their sex. So the threshold moves until it is
/// this share of everyone's voiced frames.
const HIGH_SHARE: f32 = 0.14;
const THRESHOLD_RATE: f32 = 0.005;
/// A consonant is shorter than this many frames, and a pause longer.
pub(crate) const LONGEST_GAP: usize = 12;
/// Every rise has the same height and takes the same time, whoever speaks.
pub(crate) const HIGH_OCTAVES: f32 = 7.0 / 12.0;
const CODE_GLIDE: f32 = 0.25;

/// Whose intonation is heard.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Prosody {
    /// The model's, which rises where the speaker's is high, if the pack was measured so.
    #[default]
    Auto,
    /// The model predicts it from the words.
    Replace,
    /// It follows the speaker's, without their mean and range.
    Keep,
}

/// All that passes by default: one bit, for whether the speaker's pitch is high for them.
struct PitchCode {
    threshold: f32,
    is_high: bool,
    unvoiced_frames: usize,
    /// From 0 to 1.
    height: f32,
}

impl PitchCode {
    fn new(threshold: f32) -> Self {
        Self { threshold, is_high: false, unvoiced_frames: 0, height: 0.0 }
    }

    fn push(&mut self, spreads: Option<f32>, predicted: f32) -> f32 {
        self.unvoiced_frames = spreads.map_or(self.unvoiced_frames.saturating_add(1), |_| 0);
        if let Some(spreads) = spreads {
            self.is_high = spreads > self.threshold - HYSTERESIS * f32::from(self.is_high);
            let moved = self.threshold + THRESHOLD_RATE * (f32::from(self.is_high) - HIGH_SHARE);
            self.threshold = moved.clamp(THRESHOLDS[0], THRESHOLDS[1]);
        }
        self.is_high &= self.unvoiced_frames < LONGEST_GAP;
        let wanted = f32::from(self.is_high);
        // Left to fade for ever, it would become subnormal, which is slow.
        let is_there = (wanted - self.height).abs() < 1e-4;
        self.height =
            if is_there { wanted } else { self.height + CODE_GLIDE * (wanted - self.height) };
        predicted + self.height * (HIGH_OCTAVES - predicted)
    }
}

enum Passed {
    Code(PitchCode),
    Contour { octaves: f32 },
}

/// What passes of the speaker's intonation, held back to meet the model's frames.
pub(crate) struct KeptIntonation {
    follower: IntonationFollower,
    waiting: VecDeque<Option<f32>>,
    passed: Passed,
}

impl KeptIntonation {
    /// None where only the model's own intonation is heard. The tracker's input is `frames_ahead`
    /// of the frame that is being spoken.
    pub fn of(prosody: Prosody, has_code: bool, frames_ahead: usize) -> Option<Self> {
        let passed = match prosody {
            Prosody::Keep => Passed::Contour { octaves: 0.0 },
            Prosody::Auto if has_code => Passed::Code(PitchCode::new(FIRST_THRESHOLD)),
            Prosody::Auto | Prosody::Replace => return None,
        };
        let frames = frames_ahead.saturating_sub((100.0 * PitchTracker::DELAY_S).round() as usize);
        let mut waiting = VecDeque::with_capacity(frames + 1);
        waiting.resize(frames, None);
        Some(Self { follower: IntonationFollower::default(), waiting, passed })
    }

    /// Takes the pitch of 10 ms and the model's intonation, and gives the one to speak with.
    pub fn push(&mut self, voiced: Option<Voiced>, predicted: f32) -> f32 {
        self.waiting.push_back(voiced.and_then(|voiced| self.follower.push(voiced)));
        // Where the speaker is unvoiced, the next voiced frame is the best guide.
        let spreads = self.waiting.iter().find_map(|&spreads| spreads);
        self.waiting.pop_front();
        match &mut self.passed {
            Passed::Code(code) => code.push(spreads, predicted),
            Passed::Contour { octaves } => {
                if let Some(spreads) = spreads {
                    *octaves += GLIDE * (spreads * SPREAD_OCTAVES - *octaves);
                }
                *octaves
            }
        }
    }

    /// How much of the way the last frame's pitch went from the model's to `HIGH_OCTAVES`.
    pub fn rise(&self) -> f32 {
        if let Passed::Code(code) = &self.passed { code.height } else { 0.0 }
    }

    /// Forgets the signal, and keeps what is known of the speaker.
    pub fn wipe(&mut self) {
        self.waiting.iter_mut().for_each(|spreads| *spreads = None);
        match &mut self.passed {
            Passed::Code(code) => *code = PitchCode::new(code.threshold),
            Passed::Contour { octaves } => *octaves = 0.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREDICTED: f32 = -0.1;

    /// The intonation for a voice whose pitch is `octaves` at each time, and which ends after 4 s.
    fn followed(prosody: Prosody, octaves: impl Fn(f32) -> f32) -> Vec<f32> {
        let mut intonation = KeptIntonation::of(prosody, true, 9).unwrap();
        let voiced = |number: usize| {
            let octaves = 7.0 + octaves(number as f32 / 100.0);
            (number < 400).then_some(Voiced { octaves, correlation: 1.0, level: 0.1 })
        };
        (0..500).map(|number| intonation.push(voiced(number), PREDICTED)).collect()
    }

    fn melody(rise: f32) -> impl Fn(f32) -> f32 {
        move |seconds| 0.02 * (25.0 * seconds).sin() + if seconds > 3.3 { rise } else { 0.0 }
    }

    #[test]
    fn the_code_passes_a_rise_and_not_a_waver_or_a_fall() {
        let [coded, kept] = [Prosody::Auto, Prosody::Keep].map(|one| followed(one, melody(0.5)));
        assert!(coded[..330].iter().all(|&octaves| octaves == PREDICTED));
        assert!(kept[100..300].iter().any(|octaves| octaves.abs() > 0.02));
        assert!((coded[375] - HIGH_OCTAVES).abs() < 0.01, "{}", coded[375]);
        assert_eq!(coded[499], PREDICTED);
        assert!(followed(Prosody::Auto, melody(-0.4)).iter().all(|&octaves| octaves == PREDICTED));
    }

    #[test]
    fn a_lively_voice_and_a_calm_one_are_high_equally_often() {
        for offset in [-0.4, 0.5] {
            let mut code = PitchCode::new(FIRST_THRESHOLD);
            let spreads = |frame: u16| offset + 1.4 * (0.07 * f32::from(frame)).sin();
            let is_high = |frame: &u16| code.push(Some(spreads(*frame)), 0.0) > HIGH_OCTAVES / 2.0;
            let late = (0..6000).filter(is_high).filter(|&frame| frame >= 3000).count();
            assert!((late as f32 / 3000.0 - HIGH_SHARE).abs() < 0.03, "{offset}: {late}");
        }
    }

    #[test]
    fn the_code_does_not_tell_how_far_a_voice_rose() {
        let [near, far] = [0.35, 0.6].map(|rise| followed(Prosody::Auto, melody(rise))[375]);
        assert!((near - far).abs() < 0.002, "{near} and {far}");
    }
}
