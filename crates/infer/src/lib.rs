//! Runs ONNX graphs, whatever they compute.
//!
//! A [`Backend`] loads two kinds. A [`Graph`] has fixed shapes and states, and runs step by step.
//! A [`FlexibleGraph`] takes inputs of any length, and remembers nothing.

#![warn(missing_docs)]

mod backend;
mod builtin;
pub mod files;
mod framing;
mod graph;
mod levels;
#[cfg(feature = "onnxruntime")]
mod onnxruntime;
pub mod published;
#[cfg(feature = "rten")]
mod rten;
#[cfg(test)]
mod tests;
pub mod writer;

pub use backend::{Backend, BackendChoice};
pub use graph::{
    BackendError, FlexibleGraph, Graph, Input, Port, Runner, Signature, State, Step, Values,
};
pub use levels::Levels;
#[cfg(feature = "onnxruntime")]
pub use onnxruntime::OnnxRuntime;
