//! Support for the suites that every audio element must pass.
//!
//! [`subjects`] lists what is tested. A [`Subject`] makes elements and runs samples through them,
//! and a [`Rig`] gives a test control of each buffer and event.

mod custom_element;
pub mod engines;
pub mod pipeline;
mod rig;
pub mod speech;
mod subject;

use std::sync::Once;

pub use rig::{Item, Output, Rig, buffer_of, samples_of, time_of};
pub use subject::{Subject, subjects};

/// Starts GStreamer with the plugin as it is in this tree.
pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        gst::init().expect("GStreamer starts");
        gstspeechprivacy::plugin_register_static().expect("the plugin registers");
    });
}

/// The root of the mean square.
pub fn rms(samples: &[f32]) -> f32 {
    let energy: f64 = samples.iter().map(|&sample| f64::from(sample).powi(2)).sum();
    (energy / samples.len() as f64).sqrt() as f32
}

/// White noise that is the same for the same seed, with peaks at half of full scale.
pub fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32() - 0.5).collect()
}
