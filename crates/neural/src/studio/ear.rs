//! From sound to what each donor's vocoder would need to say the same.

use speech_privacy_dsp::resample_block;

use super::loans::Borrowed;
use super::{BEAT_MS, FRAMES_A_BEAT, Manifest, PRIOR_WIDTH};
use crate::backend::flexible::{FlexibleGraph, Input, Values};
use crate::{Backend, BackendError, ModelError};

pub const RATE_HZ: u32 = 16_000;
const BEAT: usize = RATE_HZ as usize * BEAT_MS / 1000;
/// wav2vec2's frames reach this far past their own 20 ms, on each side.
const OVERHANG: usize = 40;

pub struct Ear {
    graph: FlexibleGraph,
    weights: Borrowed,
    /// Each donor's prior, and the log odds of speech.
    pub frame_values: usize,
}

impl Ear {
    pub fn load(manifest: &Manifest, onnx: Vec<u8>, backend: Backend) -> Result<Self, ModelError> {
        let ear = Self {
            weights: manifest.content_weights.borrow()?,
            graph: FlexibleGraph::load(backend, onnx)?,
            frame_values: manifest.donors.len() * PRIOR_WIDTH + 1,
        };
        ear.hear(&[0.0; BEAT], 1)?;
        Ok(ear)
    }

    /// Gives frame after frame for `sound`, which lasts `beats` at any rate.
    pub fn hear(&self, sound: &[f32], beats: usize) -> Result<Vec<f32>, BackendError> {
        let mut samples = vec![0.0; beats * BEAT + 2 * OVERHANG];
        let middle = &mut samples[OVERHANG..][..beats * BEAT];
        if sound.len() == middle.len() {
            middle.copy_from_slice(sound);
        } else {
            resample_block(sound, middle, |_| 1.0);
        }
        let shape = &[samples.len()];
        let heard = Input { name: "samples", shape, values: Values::Floats(&samples) };
        let inputs: Vec<_> = self.weights.inputs().chain([heard]).collect();
        self.graph.run(&inputs, "frames", &[beats * FRAMES_A_BEAT, self.frame_values])
    }
}
