//! What the element holds from its start to its stop.

use std::sync::Arc;
use std::time::Duration;

use speech_privacy_dsp::{Engine, EngineError};
use speech_privacy_neural::{
    Backend, BackendChoice, BackendError, Delivery, Key, KeyError, Model, ModelError, Pack,
    PackError, VoiceChoice, VoiceControl, VoiceError,
};

use super::settings::Settings;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("The model pack cannot be used: {0}")]
    Pack(#[from] PackError),
    #[error("The model cannot be run: {0}")]
    Backend(#[from] BackendError),
    #[error("The model cannot be run: {0}")]
    Model(#[from] ModelError),
    #[error("No voice can be chosen: {0}")]
    Voice(#[from] VoiceError),
    #[error("No voice can be chosen: {0}")]
    Key(#[from] KeyError),
    #[error("No voice can be chosen: set voice-key or voice-key-file, not both")]
    TwoKeys,
    #[error("The model cannot be run: its graph is malformed")]
    Panicked,
}

pub struct Session {
    pub model: Arc<Model>,
    control: Arc<VoiceControl>,
    pub is_keyed: bool,
    delivery: Delivery,
    pub backend: BackendChoice,
    /// Why each ONNX Runtime that was named or present is not in use.
    pub passed_over: Vec<BackendError>,
}

fn key(settings: &Settings) -> Result<Option<Key>, StartError> {
    Ok(match (&settings.voice_key, &settings.voice_key_file) {
        (Some(_), Some(_)) => return Err(StartError::TwoKeys),
        (Some(text), None) => Some(Key::from_text(text)?),
        (None, Some(path)) => Some(Key::from_file(path)?),
        (None, None) => None,
    })
}

fn load(
    settings: &Settings,
    own_pack: fn() -> Pack,
    passed_over: &mut Vec<BackendError>,
) -> Result<(Arc<Model>, Backend), StartError> {
    let open = || settings.model.as_deref().map_or_else(|| Ok(own_pack()), Pack::open);
    let load_on = |pack, backend| {
        let load = std::panic::AssertUnwindSafe(|| Model::load(pack, backend));
        Ok((std::panic::catch_unwind(load).map_err(|_| StartError::Panicked)??, backend))
    };
    let pack = open()?;
    if !(pack.is_live() && settings.backend.is_left_open()) {
        return load_on(pack, settings.backend.resolve(passed_over)?);
    }
    // ONNX Runtime is slower at a live pack, but has more operators.
    load_on(pack, Backend::Builtin).or_else(|cause| {
        match settings.backend.resolve(passed_over)? {
            Backend::Builtin => Err(cause),
            other => load_on(open()?, other),
        }
    })
}

impl Session {
    pub fn start(settings: &Settings, own_pack: fn() -> Pack) -> Result<Self, StartError> {
        let key = key(settings)?;
        let mut passed_over = Vec::new();
        let (model, backend) = load(settings, own_pack, &mut passed_over)?;
        model.check(settings.delivery)?;
        let named = VoiceChoice::named(settings.voice(), model.voices())?;
        Ok(Self {
            is_keyed: key.is_some(),
            control: VoiceControl::new(key.map_or(named, VoiceChoice::from)),
            delivery: settings.delivery,
            backend: backend.into(),
            model,
            passed_over,
        })
    }

    pub fn change_voice(&self, name: &str) -> Result<(), VoiceError> {
        let choice = VoiceChoice::named(name, self.model.voices())?;
        if !self.is_keyed {
            self.control.choose(choice);
        }
        Ok(())
    }

    pub fn engine(&self, channel: usize) -> Result<Box<dyn Engine>, EngineError> {
        self.model.engine(Arc::clone(&self.control), channel, self.delivery)
    }

    pub fn max_hold(&self) -> Duration {
        self.model.max_hold(self.delivery)
    }
}
