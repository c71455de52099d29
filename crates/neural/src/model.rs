//! A pack on a back end, and one stream's steps through it.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use speech_privacy_dsp::log_mel::BANDS;

use crate::backend::{Backend, BackendError, Graph, Port, Runner, Signature};
use crate::pack::{FRAMES_A_STEP, Manifest, Pack};
use crate::shaping::FRAME_VALUES;

/// Both lists of a signature have two ports, and then the states.
const FIRST_STATE: usize = 2;

struct Shared {
    sha256: String,
    backend: Backend,
    signature: Signature,
    graph: Weak<dyn Graph>,
}

/// The graphs in use, so that elements with the same pack hold its weights once.
static SHARED: Mutex<Vec<Shared>> = Mutex::new(Vec::new());

/// A pack that is ready to run.
pub struct Model {
    pub(crate) manifest: Manifest,
    graph: Arc<dyn Graph>,
}

fn signature(manifest: &Manifest) -> Signature {
    let port = |name: &str, shape: &[usize]| Port { name: name.into(), shape: shape.into() };
    let states = || manifest.states.iter();
    let inputs = [port("mels", &[FRAMES_A_STEP, BANDS]), port("code", &[1, manifest.code_len()])];
    let outputs = [port("frames", &[FRAMES_A_STEP, FRAME_VALUES]), port("speech", &[1, 1])];
    Signature {
        inputs: inputs.into_iter().chain(states().map(|s| port(&s.input, &s.shape))).collect(),
        outputs: outputs.into_iter().chain(states().map(|s| port(&s.output, &s.shape))).collect(),
    }
}

impl Model {
    /// Loads the graph, and runs it once, so that one that does not fit its manifest fails here.
    pub fn load(pack: Pack, backend: Backend) -> Result<Arc<Self>, BackendError> {
        let Pack { manifest, graph: onnx } = pack;
        let (sha256, signature) = (manifest.model.sha256.clone(), signature(&manifest));
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        shared.retain(|entry| entry.graph.strong_count() > 0);
        let mut alike = shared.iter().filter(|entry| {
            entry.sha256 == sha256 && entry.backend == backend && entry.signature == signature
        });
        let graph = match alike.find_map(|entry| entry.graph.upgrade()) {
            Some(graph) => graph,
            None => {
                let graph = backend.load(&onnx, &signature)?;
                Arc::clone(&graph).runner()?.run()?;
                shared.push(Shared { sha256, backend, signature, graph: Arc::downgrade(&graph) });
                graph
            }
        };
        Ok(Arc::new(Self { manifest, graph }))
    }

    /// A stream's way through the model, with nothing remembered yet.
    pub fn stepper(self: &Arc<Self>) -> Result<Stepper, BackendError> {
        Ok(Stepper { runner: Arc::clone(&self.graph).runner()?, model: Arc::clone(self) })
    }
}

/// Runs the model 20 ms at a time, and holds what it remembers.
pub struct Stepper {
    model: Arc<Model>,
    runner: Box<dyn Runner>,
}

impl Stepper {
    /// Sets the code that the decoder speaks with, from the next step on.
    pub fn speak_as(&mut self, voice: &crate::Voice) {
        self.runner.input(1).copy_from_slice(&voice.code(&self.model.manifest));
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
