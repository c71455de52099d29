//! The libraries that run a pack's graph.

mod builtin;
mod choice;
pub(crate) mod flexible;
mod library;
mod onnxruntime;

use std::sync::Arc;

pub use self::choice::BackendChoice;
pub use self::library::OnnxRuntime;

/// What runs the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// rten, which is compiled in.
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

/// The tensors that each run takes and gives, in order.
#[derive(Clone, PartialEq)]
pub(crate) struct Signature {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// A loaded graph. Its runners share its weights, and may run at the same time.
pub(crate) trait Graph: Send + Sync {
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError>;
}

/// One stream's tensors, which start as zeros.
pub(crate) trait Runner: Send {
    fn input(&mut self, index: usize) -> &mut [f32];
    fn output(&mut self, index: usize) -> &mut [f32];
    fn run(&mut self) -> Result<(), BackendError>;
    /// Swaps an output with the input at its index, which carries state on with no copy.
    fn exchange(&mut self, index: usize);
}

impl Backend {
    pub(crate) fn load(
        self,
        onnx: &[u8],
        signature: &Signature,
    ) -> Result<Arc<dyn Graph>, BackendError> {
        Ok(match self {
            Self::Builtin => Arc::new(builtin::Loaded::new(onnx, signature)?),
            Self::OnnxRuntime(library) => {
                Arc::new(onnxruntime::Loaded::new(library, onnx, signature)?)
            }
        })
    }
}
