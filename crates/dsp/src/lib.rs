//! Streaming signal processing for speech privacy, free of GStreamer and ONNX.
//!
//! An [`Engine`] turns one hop of mono speech into one hop of anonymized speech.

#![warn(missing_docs)]

mod engine;

pub use engine::{Engine, EngineError, Timing};
