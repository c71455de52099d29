//! From sound to what each donor's vocoder would need to say the same.

use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use super::external_weights::Weights;
use super::{BLOCK_MS, FRAMES_A_BLOCK, Manifest, PRIOR_WIDTH};
use crate::ModelError;

pub const RATE_HZ: u32 = 16_000;
pub const BLOCK: usize = RATE_HZ as usize * BLOCK_MS / 1000;
/// wav2vec2's frames reach this far past their own 20 ms, on each side.
const OVERHANG: usize = 40;

pub struct ContentEncoder {
    graph: Box<dyn FlexibleGraph>,
    weights: Weights,
    /// Each donor's prior, and the log odds of speech.
    pub frame_values: usize,
}

impl ContentEncoder {
    pub fn load(manifest: &Manifest, onnx: Vec<u8>, backend: Backend) -> Result<Self, ModelError> {
        let encoder = Self {
            weights: manifest.content_weights.load()?,
            graph: backend.load_flexible(onnx)?,
            frame_values: manifest.donors.len() * PRIOR_WIDTH + 1,
        };
        encoder.encode(&[0.0; BLOCK])?;
        Ok(encoder)
    }

    /// Gives frame after frame for `sound`, which is whole blocks at 16 kHz.
    pub fn encode(&self, sound: &[f32]) -> Result<Vec<f32>, BackendError> {
        let samples = [&[0.0; OVERHANG], sound, &[0.0; OVERHANG]].concat();
        let blocks = sound.len() / BLOCK;
        let shape = &[samples.len()];
        let sound = Input { name: "samples", shape, values: Values::Floats(&samples) };
        let inputs: Vec<_> = self.weights.inputs().chain([sound]).collect();
        self.graph.run(&inputs, "frames", &[blocks * FRAMES_A_BLOCK, self.frame_values])
    }
}
