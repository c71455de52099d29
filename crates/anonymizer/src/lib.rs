#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod anonymizer;
mod downmix;
mod error;
mod fixed_delay;
mod sample;
mod session;
pub mod setting;
mod settings;

pub use anonymizer::{Anonymizer, CHANNELS, RATES_HZ};
pub use downmix::Downmix;
pub use error::Error;
pub use fixed_delay::FixedDelay;
pub use sample::Sample;
pub use session::Session;
pub use settings::{BACKENDS, ChannelMode, METHODS, Method, OnError, Settings};
pub use speech_privacy_dsp::pitch::{Formants, Shifter};
pub use speech_privacy_dsp::vocoder::VocoderKind;
pub use speech_privacy_infer::BackendChoice;
pub use speech_privacy_neural::{Attribute, Key, Prosody};
