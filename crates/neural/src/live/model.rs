//! A live pack on a back end, and one stream's steps through it.

use std::sync::Arc;
use std::time::Duration;

use speech_privacy_dsp::log_mel::BANDS;
use speech_privacy_infer::{Backend, BackendError, Graph, Port, Runner, Signature, State, Step};

use super::Attribute;
use super::manifest::{FRAMES_A_STEP, Manifest};
use crate::shaping::FRAME_VALUES;

/// The order of the graph's inputs, and of its outputs.
const MELS: usize = 0;
const CODE: usize = 1;
const ATTRIBUTE: usize = 2;
const FRAMES: usize = 0;
const SPEECH: usize = 1;

type Mels = [[f32; BANDS]; FRAMES_A_STEP];
/// Two voice frames, and the chance that they are speech.
type StepOutput<'a> = (&'a [[f32; FRAME_VALUES]], f32);

pub struct LiveModel {
    pub manifest: Arc<Manifest>,
    pub graph: Arc<dyn Graph>,
    blank_step: Step,
}

fn signature(manifest: &Manifest) -> Signature {
    let port = |name: &str, shape: &[usize]| Port { name: name.into(), shape: shape.into() };
    let inputs = [port("mels", &[FRAMES_A_STEP, BANDS]), port("code", &[1, manifest.code_len()])];
    let variants = manifest.attributes.len();
    let attribute = (variants > 0).then(|| port("attribute", &[1, variants]));
    Signature {
        inputs: inputs.into_iter().chain(attribute).collect(),
        outputs: vec![port("frames", &[FRAMES_A_STEP, FRAME_VALUES]), port("speech", &[1, 1])],
        states: manifest.states.iter().map(|memory| State::clone(&memory.state)).collect(),
    }
}

impl LiveModel {
    pub fn load(
        manifest: Arc<Manifest>,
        onnx: &[u8],
        backend: Backend,
    ) -> Result<Self, BackendError> {
        let signature = signature(&manifest);
        let (graph, blank_step) = (backend.load(onnx, &signature)?, signature.blank_step());
        Arc::clone(&graph).runner()?.run(&mut [blank_step.clone()])?;
        Ok(Self { manifest, graph, blank_step })
    }
}

/// Runs the model 20 ms at a time, and holds what it remembers.
pub struct Stepper {
    pub(super) model: Arc<LiveModel>,
    runner: Box<dyn Runner>,
    /// As many as may run together.
    steps: Vec<Step>,
}

impl Stepper {
    pub(crate) fn new(
        model: &Arc<LiveModel>,
        attribute: Attribute,
        batch: usize,
        batch_wait: Duration,
    ) -> Result<Self, BackendError> {
        let mut step = model.blank_step.clone();
        if let Some(variant) = model.manifest.attributes.iter().position(|&one| one == attribute) {
            step.inputs[ATTRIBUTE][variant] = 1.0;
        }
        let (mut runner, mut steps) = (Arc::clone(&model.graph).runner()?, vec![step; batch]);
        // The first run sizes the runner's buffers, so that no later one allocates.
        runner.run(&mut steps)?;
        runner.wipe(&|_| false);
        runner.wait_for_others(batch_wait);
        Ok(Self { runner, model: Arc::clone(model), steps })
    }

    /// Sets the code that the decoder speaks with, from the next step on.
    pub fn speak_as(&mut self, voice: &crate::Voice) {
        let code = self.model.manifest.code_of(voice);
        self.steps.iter_mut().for_each(|step| step.inputs[CODE].copy_from_slice(&code));
    }

    /// Gives two voice frames, and the chance that they are speech.
    pub fn step(&mut self, mels: &Mels) -> Result<StepOutput<'_>, BackendError> {
        Ok(self.steps([*mels].into_iter())?.next().expect("a step was run"))
    }

    /// As [`step`](Self::step) for each in turn, which the built-in back end does in less time.
    pub(crate) fn steps(
        &mut self,
        mels: impl ExactSizeIterator<Item = Mels>,
    ) -> Result<impl Iterator<Item = StepOutput<'_>>, BackendError> {
        let steps = &mut self.steps[..mels.len()];
        for (step, mels) in steps.iter_mut().zip(mels) {
            step.inputs[MELS].copy_from_slice(mels.as_flattened());
        }
        self.runner.run(steps)?;
        if !steps.iter().flat_map(|step| &step.outputs).flatten().all(|value| value.is_finite()) {
            return Err(BackendError("the model gave values that are not finite".into()));
        }
        Ok(steps.iter().map(|step| (step.outputs[FRAMES].as_chunks().0, step.outputs[SPEECH][0])))
    }

    /// Forgets the signal, and keeps the speaker's running statistics.
    pub fn wipe(&mut self) {
        for Step { inputs, outputs } in &mut self.steps {
            outputs.iter_mut().chain([&mut inputs[MELS]]).for_each(|values| values.fill(0.0));
        }
        self.runner.wipe(&|state| self.model.manifest.states[state].survives_breaks);
    }
}
