//! The model for every language but English: from sound to voice frames, by way of Whisper.
//!
//! It hears every chunk first, since it also finds the speech, and tells English from the others.

use speech_privacy_dsp::log_mel::{BANDS, LogMel};
use speech_privacy_dsp::vocoder::FRAME_LEN;
use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use super::content_encoder::BLOCK;
use super::external_weights::Weights;
use super::manifest::Multilingual;
use crate::ModelError;
use crate::shaping::FRAME_VALUES;

/// Two voice frames, then the log odds of speech and of English.
const STEP_VALUES: usize = 2 * FRAME_VALUES + 2;
/// With this many samples before the sound, and without the first spectra, each step's first
/// spectrum is centred on the step.
const LEAD: usize = 120;
const SKIPPED_SPECTRA: usize = 2;
/// As in training: the sound's peak, and the levels that Whisper tells apart, in log10 of power.
const PEAK: f32 = 0.5;
const RANGE: f32 = 8.0;

/// What the model makes of 10 ms.
pub struct Heard {
    pub voice_frame: [f32; FRAME_VALUES],
    pub speech_log_odds: f32,
    pub english_log_odds: f32,
}

pub struct MultilingualModel {
    graph: Box<dyn FlexibleGraph>,
    weights: Weights,
}

fn log_mels(samples: &[f32]) -> Vec<f32> {
    let gain = PEAK / (samples.iter().fold(0.0, |most, sample| sample.abs().max(most)) + 1e-9);
    let mut padded = vec![0.0; samples.len() + SKIPPED_SPECTRA * FRAME_LEN];
    padded[LEAD..].iter_mut().zip(samples).for_each(|(slot, sample)| *slot = gain * sample);
    let mut bands = LogMel::default();
    let spectra: Vec<_> = padded.as_chunks().0.iter().map(|frame| bands.powers(frame)).collect();
    let powers = spectra[SKIPPED_SPECTRA..].as_flattened();
    let levels: Vec<_> = powers.iter().map(|power| (power + 1e-10).log10()).collect();
    let floor = levels.iter().copied().fold(f32::MIN, f32::max) - RANGE;
    levels.iter().map(|level| level.max(floor) / 4.0 + 1.0).collect()
}

impl MultilingualModel {
    pub fn load(
        manifest: &Multilingual,
        donors: usize,
        onnx: Vec<u8>,
        backend: Backend,
    ) -> Result<Self, ModelError> {
        let model = Self { weights: manifest.weights.load()?, graph: backend.load_flexible(onnx)? };
        model.hear(&[0.0; BLOCK], &vec![0.0; donors])?;
        Ok(model)
    }

    /// `samples` are whole blocks at 16 kHz, and `blend` is each donor's share of the voice.
    pub fn hear(&self, samples: &[f32], blend: &[f32]) -> Result<Vec<Heard>, BackendError> {
        let (mels, frames) = (log_mels(samples), samples.len() / FRAME_LEN);
        let (spectra, shares) = ([frames, BANDS], [1, blend.len()]);
        let own = [
            Input { name: "mels", shape: &spectra, values: Values::Floats(&mels) },
            Input { name: "blend", shape: &shares, values: Values::Floats(blend) },
        ];
        let inputs: Vec<_> = self.weights.inputs().chain(own).collect();
        let values = self.graph.run(&inputs, "steps", &[frames / 2, STEP_VALUES])?;
        let steps = values.as_chunks::<STEP_VALUES>().0.iter();
        let frames = steps.flat_map(|step| {
            let &[.., speech_log_odds, english_log_odds] = step;
            let frames = step.as_chunks().0.iter();
            frames.map(move |&voice_frame| Heard { voice_frame, speech_log_odds, english_log_odds })
        });
        Ok(frames.collect())
    }
}
