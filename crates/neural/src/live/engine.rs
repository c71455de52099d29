//! One stream: samples, log-mels, the model, a voice, a vocoder, samples.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use speech_privacy_dsp::log_mel::LogMel;
use speech_privacy_dsp::vocoder::{FRAME_LEN, RATE_HZ, Vocoder, VocoderKind};
use speech_privacy_dsp::{Engine, EngineError, Timing};

use super::manifest::{FRAMES_A_STEP, HOP, Manifest};
use super::{Attribute, LiveModel, Stepper};
use crate::control::ChannelVoice;
use crate::prosody::{KeptIntonation, Prosody};
use crate::shaping::Shaping;
use crate::talker::MainTalker;

/// What is asked of a live model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct LiveOptions {
    pub vocoder: VocoderKind,
    pub prosody: Prosody,
    pub attribute: Attribute,
    /// How many steps wait to run together. It changes delay and cost, and not the sound.
    pub batch: NonZeroUsize,
    /// How long a batch may wait for other streams' batches, to run with them. Nor does this.
    pub batch_wait: Duration,
}

impl Default for LiveOptions {
    fn default() -> Self {
        let (vocoder, prosody, attribute) = Default::default();
        Self { vocoder, prosody, attribute, batch: NonZeroUsize::MIN, batch_wait: Duration::ZERO }
    }
}

/// Says the input's words again in a pseudo-voice.
pub struct LiveEngine {
    choice: ChannelVoice,
    log_mel: LogMel,
    stepper: Stepper,
    talker: MainTalker,
    kept_intonation: Option<KeptIntonation>,
    shaping: Shaping,
    vocoder: Vocoder,
    batch: NonZeroUsize,
}

/// At the model's own rate.
pub fn hold(manifest: &Manifest, options: LiveOptions) -> Duration {
    let samples = manifest.delay + options.vocoder.delay() + options.batch.get() * HOP;
    Duration::from_secs(samples as u64) / RATE_HZ
}

fn take_voice(choice: &ChannelVoice, stepper: &mut Stepper) -> Shaping {
    let voice = choice.voice(&stepper.model.manifest.voices);
    stepper.speak_as(&voice);
    Shaping::new(&voice, stepper.model.manifest.rendering)
}

impl LiveEngine {
    pub fn new(
        model: &Arc<LiveModel>,
        choice: ChannelVoice,
        LiveOptions { vocoder, prosody, attribute, batch, batch_wait }: LiveOptions,
    ) -> Result<Self, EngineError> {
        let (mut stepper, delay) =
            (Stepper::new(model, attribute, batch.get(), batch_wait)?, model.manifest.delay);
        let has_code = model.manifest.rendering.pitch_code;
        Ok(Self {
            shaping: take_voice(&choice, &mut stepper),
            log_mel: LogMel::default(),
            talker: MainTalker::new(RATE_HZ, delay / HOP)?,
            kept_intonation: KeptIntonation::of(prosody, has_code, delay / FRAME_LEN),
            vocoder: Vocoder::new(vocoder),
            choice,
            stepper,
            batch,
        })
    }
}

impl Engine for LiveEngine {
    fn configure(&mut self, _stream_rate_hz: u32) -> Result<Timing, EngineError> {
        self.reset_signal();
        let delay = self.stepper.model.manifest.delay + self.vocoder.delay();
        Ok(Timing { rate_hz: RATE_HZ, hop: HOP, delay })
    }

    fn batch(&self) -> NonZeroUsize {
        self.batch
    }

    fn catch_up(&mut self) {
        if self.choice.catch_up() {
            self.shaping = take_voice(&self.choice, &mut self.stepper);
        }
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        self.catch_up();
        let hops = input.as_chunks::<FRAME_LEN>().0.as_chunks::<FRAMES_A_STEP>().0;
        let mels = hops.iter().map(|hop| hop.each_ref().map(|frame| self.log_mel.push(frame)));
        let mut spoken = output.as_chunks_mut().0.iter_mut();
        for ((frames, speech), hop) in self.stepper.steps(mels)?.zip(hops) {
            let gain = self.talker.gain(hop.as_flattened(), speech > 0.5);
            for ((values, pitch), spoken) in
                frames.iter().zip(self.talker.pitches()).zip(&mut spoken)
            {
                let predicted = self.shaping.predicted_octaves(values);
                let kept = self.kept_intonation.as_mut();
                let octaves = kept.map_or(predicted, |kept| kept.push(pitch, predicted));
                self.vocoder.render(&self.shaping.frame(values, octaves, gain), spoken);
            }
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
