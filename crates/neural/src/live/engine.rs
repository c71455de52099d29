//! One stream: samples, log-mels, the model, a voice, a vocoder, samples.

use std::sync::Arc;
use std::time::Duration;

use speech_privacy_dsp::log_mel::LogMel;
use speech_privacy_dsp::vocoder::{FRAME_LEN, RATE_HZ, Vocoder, VocoderKind};
use speech_privacy_dsp::{Engine, EngineError, Timing};

use super::manifest::{HOP, Manifest};
use super::prosody::KeptIntonation;
use super::shaping::{Shaping, predicted_octaves};
use super::{Attribute, LiveModel, Prosody, Stepper};
use crate::control::Follower;
use crate::talker::MainTalker;

/// What is asked of a live model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Delivery {
    pub vocoder: VocoderKind,
    pub prosody: Prosody,
    pub attribute: Attribute,
}

/// Says the input's words again in a pseudo-voice.
pub struct LiveEngine {
    choice: Follower,
    log_mel: LogMel,
    stepper: Stepper,
    talker: MainTalker,
    kept_intonation: Option<KeptIntonation>,
    shaping: Shaping,
    vocoder: Vocoder,
}

/// At the model's own rate.
pub fn hold(manifest: &Manifest, delivery: Delivery) -> Duration {
    Duration::from_secs((manifest.delay + delivery.vocoder.delay() + HOP) as u64) / RATE_HZ
}

fn take_voice(choice: &Follower, stepper: &mut Stepper) -> Shaping {
    let voice = choice.voice(&stepper.model.manifest.voices);
    stepper.speak_as(&voice);
    Shaping::new(&voice, stepper.model.manifest.rendering)
}

impl LiveEngine {
    pub fn new(
        model: &Arc<LiveModel>,
        choice: Follower,
        Delivery { vocoder, prosody, attribute }: Delivery,
    ) -> Result<Self, EngineError> {
        let (mut stepper, delay) = (Stepper::new(model, attribute)?, model.manifest.delay);
        let kept_intonation = (prosody == Prosody::Keep).then(|| KeptIntonation::new(delay));
        Ok(Self {
            shaping: take_voice(&choice, &mut stepper),
            log_mel: LogMel::default(),
            talker: MainTalker::new(delay / HOP),
            kept_intonation: kept_intonation.transpose()?,
            vocoder: Vocoder::new(vocoder),
            choice,
            stepper,
        })
    }
}

impl Engine for LiveEngine {
    fn configure(&mut self, _stream_rate_hz: u32) -> Result<Timing, EngineError> {
        self.reset_signal();
        let delay = self.stepper.model.manifest.delay + self.vocoder.delay();
        Ok(Timing { rate_hz: RATE_HZ, hop: HOP, delay })
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        if self.choice.catch_up() {
            self.shaping = take_voice(&self.choice, &mut self.stepper);
        }
        let liveliness = self.stepper.model.manifest.rendering.intonation;
        let heard = input.as_chunks::<FRAME_LEN>().0;
        let mels = std::array::from_fn(|frame| self.log_mel.push(&heard[frame]));
        let (frames, speech) = self.stepper.step(&mels)?;
        let gain = self.talker.gain(input, speech > 0.5);
        for ((values, heard), spoken) in frames.iter().zip(heard).zip(output.as_chunks_mut().0) {
            let octaves = match &mut self.kept_intonation {
                Some(intonation) => intonation.push(heard),
                None => liveliness * predicted_octaves(values),
            };
            self.vocoder.render(&self.shaping.frame(values, octaves, gain), spoken);
        }
        Ok(())
    }

    fn reset_signal(&mut self) {
        self.log_mel.wipe();
        self.stepper.wipe();
        self.talker.wipe();
        self.kept_intonation.iter_mut().for_each(KeptIntonation::wipe);
        self.vocoder.wipe();
    }
}
