//! The libraries that run a pack's graph.

mod builtin;
mod choice;
pub(crate) mod flexible;
mod framing;
mod library;
mod onnxruntime;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::choice::BackendChoice;
pub use self::library::OnnxRuntime;

/// What runs the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// What is compiled in: a small machine of our own for live packs, and rten for the rest.
    Builtin,
    /// A library that was found on this machine.
    OnnxRuntime(OnnxRuntime),
}

/// Why a graph cannot be loaded or run. It names operators and shapes, never values.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(pub(crate) String);

impl From<BackendError> for speech_privacy_dsp::EngineError {
    fn from(error: BackendError) -> Self {
        Self::Failed(error.0)
    }
}

fn failed(error: impl std::fmt::Display) -> BackendError {
    BackendError(error.to_string())
}

/// A float tensor at the edge of a graph.
#[derive(Clone, PartialEq)]
pub(crate) struct Port {
    pub name: String,
    pub shape: Vec<usize>,
}

impl Port {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// What a graph remembers: it starts as zeros, and is then what the step before gave.
#[derive(Clone, PartialEq, serde::Deserialize)]
pub(crate) struct State {
    pub input: String,
    pub output: String,
    pub shape: Vec<usize>,
}

/// The tensors that each step takes and gives, in order.
#[derive(Clone, PartialEq)]
pub(crate) struct Signature {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub states: Vec<State>,
}

impl Signature {
    pub fn blank_step(&self) -> Step {
        let zeros = |ports: &[Port]| ports.iter().map(|port| vec![0.0; port.len()]).collect();
        Step { inputs: zeros(&self.inputs), outputs: zeros(&self.outputs) }
    }

    fn output_names(&self) -> impl Iterator<Item = &String> {
        let next_states = self.states.iter().map(|state| &state.output);
        self.outputs.iter().map(|port| &port.name).chain(next_states)
    }
}

/// The values at a signature's ports.
#[derive(Clone)]
pub(crate) struct Step {
    pub inputs: Vec<Vec<f32>>,
    pub outputs: Vec<Vec<f32>>,
}

/// A loaded graph. Its runners share its weights, and may run at the same time.
pub(crate) trait Graph: Send + Sync {
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError>;

    /// Does only the integer products of `steps` that run together, so many `times`.
    fn run_products(&self, _steps: usize, _times: usize) -> Result<(), BackendError> {
        Err(failed("only the built-in back end can run its products alone"))
    }
}

/// One stream's states.
pub(crate) trait Runner: Send {
    /// How steps are grouped into calls makes no difference to their outputs.
    fn run(&mut self, steps: &mut [Step]) -> Result<(), BackendError>;
    /// Zeroes all that it holds, but for the states that are kept.
    fn wipe(&mut self, is_kept: &dyn Fn(usize) -> bool);
}

impl Backend {
    pub(crate) fn load(
        self,
        onnx: &[u8],
        signature: &Signature,
    ) -> Result<Arc<dyn Graph>, BackendError> {
        Ok(match self {
            Self::Builtin => Arc::new(builtin::load(onnx, signature)?),
            Self::OnnxRuntime(library) => {
                Arc::new(onnxruntime::Loaded::new(library, onnx, signature)?)
            }
        })
    }
}
