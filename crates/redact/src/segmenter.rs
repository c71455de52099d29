//! Who speaks when, within a few seconds: pyannote's segmentation.

use speech_privacy_infer::{Backend, BackendError, FlexibleGraph, Input, Values};

use crate::models::{SEGMENTATION, SPEAKERS};
use crate::transformer::argmax;
use crate::{Error, RATE_HZ, is_silent};

/// What it was trained on, in samples.
pub const CHUNK: usize = 10 * RATE_HZ as usize;
/// Samples from one frame to the next, and before the first frame's own.
const STEP: usize = 270;
const LEAD: usize = 360;
const FRAMES: usize = 589;
/// The talkers of each class, a bit for each of the three that a chunk may have.
const CLASSES: [u8; 7] = [0b000, 0b001, 0b010, 0b100, 0b011, 0b101, 0b110];

/// The network. Threads may share it.
pub struct Segmenter(Box<dyn FlexibleGraph>);

/// The talkers of one chunk. Their numbers mean nothing in another.
pub struct Activity(Vec<u8>);

impl Activity {
    /// A bit for each talker who is heard at that sample.
    pub fn at(&self, sample: usize) -> u8 {
        self.0[(sample.saturating_sub(LEAD) / STEP).min(FRAMES - 1)]
    }
}

impl Segmenter {
    /// Loads the model `speakers`.
    pub fn load(backend: Backend) -> Result<Self, Error> {
        Ok(Self::new(SPEAKERS.read(&SEGMENTATION, None)?, backend)?)
    }

    pub(crate) fn new(onnx: Vec<u8>, backend: Backend) -> Result<Self, BackendError> {
        backend.load_flexible(onnx).map(Self)
    }

    /// `sound` is no longer than a [`CHUNK`].
    pub(crate) fn activity(&self, sound: &[f32]) -> Result<Activity, BackendError> {
        if is_silent(sound) {
            return Ok(Activity(vec![0; FRAMES]));
        }
        let mut samples = sound.to_vec();
        samples.resize(CHUNK, 0.0);
        let values = Values::Floats(&samples);
        let input = Input { name: "input_values", shape: &[1, 1, CHUNK], values };
        let scores = self.0.run(&[input], "logits", &[1, FRAMES, CLASSES.len()])?;
        Ok(Activity(scores.chunks(CLASSES.len()).map(|frame| CLASSES[argmax(frame)]).collect()))
    }
}
