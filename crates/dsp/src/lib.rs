//! Streaming signal processing for speech privacy, free of GStreamer and ONNX.
//!
//! An [`Engine`] turns one hop of mono speech into one hop of anonymized speech.
//! A [`Stream`] feeds an engine from a signal that arrives in pieces of any size, at any rate.

#![warn(missing_docs)]

mod band;
mod block;
mod engine;
mod highpass;
mod history;
mod keypad;
mod limiter;
pub mod log_mel;
pub mod pitch;
mod simd;
mod spectrum;
mod stream;
pub mod vocoder;
mod watched;

pub use block::resample_block;
pub use engine::{Engine, EngineError, Timing};
pub use keypad::KeyDetector;
pub use simd::dot;
pub use stream::{Converter, Stream, clean_sample};
pub use watched::{Watched, Watcher};
