//! The pitch engine, on signals whose right answer is known.

mod allocation;
mod pitch;
mod signals;
mod timbre;
mod tracking;
mod waveform;
