//! How loud each step is spoken: a bystander stays as far below the main talker as the microphone
//! heard them, and a keypad's tones get no answer.
//!
//! The model speaks all that it understands at one loudness, so this turns it down again. Levels
//! are in decibels, and a step is 20 ms.

mod level;
mod speech;

use std::collections::VecDeque;

use speech_privacy_dsp::pitch::{PitchTracker, Voiced};
use speech_privacy_dsp::{EngineError, KeyDetector};

use self::level::{FULL_LEVEL_WITHIN, MainLevel};
use self::speech::SpeechFinder;

/// A sound is judged by the loudest step around it, so that a word's soft parts are not cut.
const STEPS_BEHIND: usize = 12;
/// From here down, speech is as quiet as it came.
const TRUE_LEVEL_BELOW: f32 = 16.0;
/// How a talker's words trail off tells who they are. So until they pause, and for at most this
/// many steps after a loud sound, speech may be `SOFT_WORDS` softer and still count as theirs.
const PHRASE_STEPS: usize = 50;
const SOFT_WORDS: f32 = 12.0;
const PAUSE_STEPS: usize = 12;
const FASTEST_GAIN_FALL: f32 = 4.0;
/// Under one step of 16-bit samples.
const SILENCE: f32 = -95.0;
/// A key is found a step after it starts, and the model may answer it a step early.
const KEY_STEPS_AHEAD: usize = 2;
const KEY_HOPS_A_STEP: usize = 4;

#[derive(Clone, Copy)]
struct Step {
    level: f32,
    has_key: bool,
}

const SILENT_STEP: Step = Step { level: f32::MIN, has_key: false };

/// The main talker's, while it lasts.
#[derive(Default)]
struct Phrase {
    steps_left: usize,
    silent_steps: usize,
}

impl Phrase {
    /// Takes how far a step is below the main talker, and gives how far it counts as being.
    fn judge(&mut self, below: f32, is_speech: bool) -> f32 {
        self.silent_steps = if is_speech { 0 } else { self.silent_steps.saturating_add(1) };
        self.steps_left = match below < FULL_LEVEL_WITHIN {
            true => PHRASE_STEPS,
            false if self.silent_steps >= PAUSE_STEPS => 0,
            false => self.steps_left.saturating_sub(1),
        };
        if self.steps_left > 0 { below - SOFT_WORDS } else { below }
    }
}

pub struct MainTalker {
    /// Oldest first. The step that is being spoken has `STEPS_BEHIND` before it.
    steps: VecDeque<Step>,
    keys: KeyDetector,
    tracker: PitchTracker,
    pitches: [Option<Voiced>; 2],
    speech: SpeechFinder,
    main: MainLevel,
    phrase: Phrase,
    gain: f32,
}

fn key_detector(rate_hz: u32) -> KeyDetector {
    KeyDetector::new(rate_hz, rate_hz as usize / 50 / KEY_HOPS_A_STEP)
}

impl MainTalker {
    /// `steps_ahead` is how far the input leads the output.
    pub fn new(rate_hz: u32, steps_ahead: usize) -> Result<Self, EngineError> {
        Ok(Self {
            steps: vec![SILENT_STEP; STEPS_BEHIND + 1 + steps_ahead].into(),
            keys: key_detector(rate_hz),
            tracker: PitchTracker::new(rate_hz)?,
            pitches: [None; 2],
            speech: SpeechFinder::new(rate_hz),
            main: MainLevel::default(),
            phrase: Phrase::default(),
            gain: 0.0,
        })
    }

    /// Keeps what is known of the main talker.
    pub fn set_rate(&mut self, rate_hz: u32) -> Result<(), EngineError> {
        self.tracker = PitchTracker::new(rate_hz)?;
        (self.keys, self.speech) = (key_detector(rate_hz), SpeechFinder::new(rate_hz));
        Ok(())
    }

    /// Takes a step of input and the model's verdict on an earlier one, and gives that one's gain
    /// as a ratio of powers.
    pub fn gain(&mut self, input: &[f32], is_speech: bool) -> f32 {
        let power = input.iter().map(|sample| sample * sample).sum::<f32>() / input.len() as f32;
        let level = 10.0 * (power + 1e-20).log10();
        let hops = input.chunks_exact(input.len() / KEY_HOPS_A_STEP);
        let has_key = hops.fold(false, |found, hop| found | self.keys.push(hop).is_some());
        self.steps.pop_front();
        self.steps.push_back(Step { level, has_key });
        let loudest = self.steps.iter().map(|step| step.level).fold(f32::MIN, f32::max);
        if level > SILENCE {
            self.main.observe_step(level);
        }
        let (first, second) = input.split_at(input.len() / 2);
        self.pitches = [first, second].map(|frame| self.tracker.push(frame));
        if let Some((vowel, run)) = self.speech.push(input, self.pitches[1], loudest, is_speech) {
            self.main.observe_vowel(&vowel, run);
        }
        let below = self.main.level().map_or(0.0, |main_level| main_level - loudest);
        let below = self.phrase.judge(below, is_speech);
        let mut spoken = self.steps.iter().skip(STEPS_BEHIND).take(1 + KEY_STEPS_AHEAD);
        if loudest < SILENCE || spoken.any(|step| step.has_key) {
            return 0.0;
        }
        let share = (below - FULL_LEVEL_WITHIN) / (TRUE_LEVEL_BELOW - FULL_LEVEL_WITHIN);
        self.gain = (-below * share.clamp(0.0, 1.0)).max(self.gain - FASTEST_GAIN_FALL);
        10f32.powf(self.gain / 10.0)
    }

    /// The tracker's answer to each half of the last step of input.
    pub fn pitches(&self) -> [Option<Voiced>; 2] {
        self.pitches
    }

    /// Forgets the signal, and keeps what is known of the main talker.
    pub fn wipe(&mut self) {
        self.steps.iter_mut().for_each(|step| *step = SILENT_STEP);
        self.keys.wipe();
        self.tracker.wipe();
        self.pitches = [None; 2];
        self.speech.wipe();
        (self.phrase, self.gain) = Default::default();
    }
}
