//! The model for calls: a small causal network that runs every 20 ms, and a plain vocoder.

mod attribute;
mod engine;
mod manifest;
mod model;

pub use self::attribute::Attribute;
pub use self::engine::LiveOptions;
pub(crate) use self::engine::{LiveEngine, hold};
pub(crate) use self::manifest::Manifest;
pub(crate) use self::model::LiveModel;
pub use self::model::Stepper;
