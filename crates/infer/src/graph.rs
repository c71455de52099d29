//! What every back end offers.

use std::sync::Arc;
use std::time::Duration;

/// Why a graph cannot be loaded or run. It names operators and shapes, never values.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(pub String);

impl From<BackendError> for speech_privacy_dsp::EngineError {
    fn from(error: BackendError) -> Self {
        Self::Failed(error.0)
    }
}

pub fn failed(error: impl std::fmt::Display) -> BackendError {
    BackendError(error.to_string())
}

/// A float tensor at the edge of a graph.
#[derive(Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Port {
    pub name: String,
    pub shape: Vec<usize>,
}

impl Port {
    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

/// What a graph remembers: it starts as zeros, and is then what the step before gave.
#[derive(Clone, PartialEq, serde::Deserialize)]
#[allow(missing_docs)]
pub struct State {
    pub input: String,
    pub output: String,
    pub shape: Vec<usize>,
}

/// The tensors that each step takes and gives, in order.
#[derive(Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Signature {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub states: Vec<State>,
}

impl Signature {
    /// A step whose values are all zero.
    pub fn blank_step(&self) -> Step {
        let zeros = |ports: &[Port]| ports.iter().map(|port| vec![0.0; port.len()]).collect();
        Step { inputs: zeros(&self.inputs), outputs: zeros(&self.outputs) }
    }

    pub(crate) fn output_names(&self) -> impl Iterator<Item = &String> {
        let next_states = self.states.iter().map(|state| &state.output);
        self.outputs.iter().map(|port| &port.name).chain(next_states)
    }
}

/// The values at a signature's ports.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Step {
    pub inputs: Vec<Vec<f32>>,
    pub outputs: Vec<Vec<f32>>,
}

/// A loaded graph. Its runners share its weights, and may run at the same time.
pub trait Graph: Send + Sync {
    /// A runner whose states are zeros.
    fn runner(self: Arc<Self>) -> Result<Box<dyn Runner>, BackendError>;

    /// Does only the integer products of `steps` that run together, so many `times`.
    fn run_products(&self, _steps: usize, _times: usize) -> Result<(), BackendError> {
        Err(failed("only the built-in back end can run its products alone"))
    }
}

/// One stream's states.
pub trait Runner: Send {
    /// How steps are grouped into calls makes no difference to their outputs.
    fn run(&mut self, steps: &mut [Step]) -> Result<(), BackendError>;
    /// Lets a run wait this long for other runners of its graph, to read the weights once for all.
    /// That makes no difference to the outputs. Only the built-in back end does it.
    fn wait_for_others(&mut self, _longest: Duration) {}
    /// Zeroes all that it holds, but for the states that are kept.
    fn wipe(&mut self, is_kept: &dyn Fn(usize) -> bool);
}

/// The values of an [`Input`].
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Values<'a> {
    Floats(&'a [f32]),
    Integers(&'a [i32]),
    Levels(&'a [i8]),
}

/// A tensor for a [`FlexibleGraph`].
#[allow(missing_docs)]
pub struct Input<'a> {
    pub name: &'a str,
    pub shape: &'a [usize],
    pub values: Values<'a>,
}

/// A loaded graph whose inputs are of any length. Any number of threads may run it at once.
pub trait FlexibleGraph: Send + Sync {
    /// As [`run`](Self::run), with no check of the result.
    fn run_unchecked(
        &self,
        inputs: &[Input],
        output: &str,
        shape: &[usize],
    ) -> Result<Vec<f32>, BackendError>;

    /// Gives the floats of `output`, which must be finite and of that `shape`.
    fn run(
        &self,
        inputs: &[Input],
        output: &str,
        shape: &[usize],
    ) -> Result<Vec<f32>, BackendError> {
        let values = self.run_unchecked(inputs, output, shape)?;
        let is_sound = values.len() == shape.iter().product::<usize>()
            && values.iter().all(|value| value.is_finite());
        is_sound
            .then_some(values)
            .ok_or_else(|| failed(format!("{output} is not {shape:?} numbers")))
    }
}
