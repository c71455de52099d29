//! A live pack on a back end, and one stream's steps through it.

use std::sync::Arc;

use speech_privacy_dsp::log_mel::BANDS;

use super::Attribute;
use super::manifest::{FRAMES_A_STEP, Manifest};
use super::shaping::FRAME_VALUES;
use crate::backend::{Backend, BackendError, Graph, Port, Runner, Signature};

/// Both lists of a signature have two ports, and then the states. `attribute` comes last.
const FIRST_STATE: usize = 2;

pub struct LiveModel {
    pub manifest: Manifest,
    graph: Arc<dyn Graph>,
}

fn signature(manifest: &Manifest) -> Signature {
    let port = |name: &str, shape: &[usize]| Port { name: name.into(), shape: shape.into() };
    let states = || manifest.states.iter();
    let inputs = [port("mels", &[FRAMES_A_STEP, BANDS]), port("code", &[1, manifest.code_len()])];
    let outputs = [port("frames", &[FRAMES_A_STEP, FRAME_VALUES]), port("speech", &[1, 1])];
    let variants = manifest.attributes.len();
    let attribute = (variants > 0).then(|| port("attribute", &[1, variants]));
    let state_inputs = states().map(|s| port(&s.input, &s.shape));
    Signature {
        inputs: inputs.into_iter().chain(state_inputs).chain(attribute).collect(),
        outputs: outputs.into_iter().chain(states().map(|s| port(&s.output, &s.shape))).collect(),
    }
}

impl LiveModel {
    pub fn load(manifest: Manifest, onnx: &[u8], backend: Backend) -> Result<Self, BackendError> {
        let graph = backend.load(onnx, &signature(&manifest))?;
        Arc::clone(&graph).runner()?.run()?;
        Ok(Self { manifest, graph })
    }
}

/// Runs the model 20 ms at a time, and holds what it remembers.
pub struct Stepper {
    pub(super) model: Arc<LiveModel>,
    runner: Box<dyn Runner>,
}

impl Stepper {
    pub(crate) fn new(model: &Arc<LiveModel>, attribute: Attribute) -> Result<Self, BackendError> {
        let (mut runner, manifest) = (Arc::clone(&model.graph).runner()?, &model.manifest);
        if let Some(variant) = manifest.attributes.iter().position(|&one| one == attribute) {
            runner.input(FIRST_STATE + manifest.states.len())[variant] = 1.0;
        }
        Ok(Self { runner, model: Arc::clone(model) })
    }

    /// Sets the code that the decoder speaks with, from the next step on.
    pub fn speak_as(&mut self, voice: &crate::Voice) {
        self.runner.input(1).copy_from_slice(&self.model.manifest.code_of(voice));
    }

    /// Gives two voice frames, and the chance that they are speech.
    pub fn step(
        &mut self,
        mels: &[[f32; BANDS]; FRAMES_A_STEP],
    ) -> Result<(&[[f32; FRAME_VALUES]], f32), BackendError> {
        self.runner.input(0).copy_from_slice(mels.as_flattened());
        self.runner.run()?;
        for state in FIRST_STATE..FIRST_STATE + self.model.manifest.states.len() {
            self.runner.exchange(state);
        }
        let speech = self.runner.output(1)[0];
        let frames = self.runner.output(0);
        if !frames.iter().chain([&speech]).all(|value| value.is_finite()) {
            return Err(BackendError("the model gave values that are not finite".into()));
        }
        Ok((frames.as_chunks().0, speech))
    }

    /// Forgets the signal, and keeps the speaker's running statistics.
    pub fn wipe(&mut self) {
        self.runner.input(0).fill(0.0);
        self.runner.output(0).fill(0.0);
        for (index, state) in (FIRST_STATE..).zip(&self.model.manifest.states) {
            self.runner.output(index).fill(0.0);
            if !state.survives_breaks {
                self.runner.input(index).fill(0.0);
            }
        }
    }
}
