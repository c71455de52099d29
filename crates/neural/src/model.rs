//! A pack of any kind on a back end.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use speech_privacy_dsp::{Engine, EngineError};
use speech_privacy_infer::{Backend, BackendError};

use crate::control::ChannelVoice;
use crate::live::{LiveEngine, LiveModel};
use crate::pack::Contents;
use crate::studio::{StudioEngine, StudioModel};
use crate::{Attribute, LiveOptions, ModelError, Pack, Prosody, Stepper, VoiceControl, Voices};

/// The models in use, so that streams with the same pack hold its weights once.
static SHARED: Mutex<Vec<Weak<Model>>> = Mutex::new(Vec::new());

/// A pack that is ready to run.
pub struct Model {
    sha256: String,
    backend: Backend,
    kind: Kind,
}

enum Kind {
    Live(Arc<LiveModel>),
    Studio(Arc<StudioModel>),
}

impl Model {
    /// Loads the graphs, and runs them once, so that one that does not fit its manifest fails here.
    pub fn load(pack: &Pack, backend: Backend) -> Result<Arc<Self>, ModelError> {
        let Pack { sha256, contents } = pack;
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        shared.retain(|model| model.strong_count() > 0);
        let mut models = shared.iter().filter_map(Weak::upgrade);
        if let Some(model) = models.find(|m| m.sha256 == *sha256 && m.backend == backend) {
            return Ok(model);
        }
        let kind = match contents {
            Contents::Live(manifest, graph) => {
                Kind::Live(LiveModel::load(Arc::clone(manifest), graph, backend)?.into())
            }
            // No such pack opens in this build, and saying so leaves the engine's code out.
            Contents::Studio(..) if !cfg!(feature = "studio") => unreachable!(),
            Contents::Studio(manifest, graphs) => {
                Kind::Studio(StudioModel::load(Arc::clone(manifest), graphs, backend)?.into())
            }
        };
        let model = Arc::new(Self { sha256: sha256.clone(), backend, kind });
        shared.push(Arc::downgrade(&model));
        Ok(model)
    }

    /// The hash of the pack's manifest, which holds those of its other files.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The voices that it offers.
    pub fn voices(&self) -> &Voices {
        match &self.kind {
            Kind::Live(model) => &model.manifest.voices,
            Kind::Studio(model) => &model.manifest.voices,
        }
    }

    /// Fails if this model cannot speak that way.
    pub fn check(&self, options: LiveOptions) -> Result<(), ModelError> {
        let LiveOptions { attribute, vocoder, prosody, .. } = options;
        let is_plain = vocoder == Default::default() && prosody != Prosody::Keep;
        match &self.kind {
            Kind::Live(model) if model.manifest.offers(attribute) => Ok(()),
            Kind::Studio(_) if attribute == Attribute::default() => {
                is_plain.then_some(()).ok_or(ModelError::LiveOnly)
            }
            _ => Err(ModelError::Attribute),
        }
    }

    /// An engine that speaks in the voice that `control` gives to `channel`.
    pub fn engine(
        &self,
        control: Arc<VoiceControl>,
        channel: usize,
        options: LiveOptions,
    ) -> Result<Box<dyn Engine>, EngineError> {
        self.check(options).map_err(|cause| EngineError::Failed(cause.to_string()))?;
        let choice = ChannelVoice::new(control, channel);
        Ok(match &self.kind {
            Kind::Live(model) => Box::new(LiveEngine::new(model, choice, options)?),
            Kind::Studio(_) if !cfg!(feature = "studio") => unreachable!(),
            Kind::Studio(model) => {
                Box::new(StudioEngine::new(Arc::clone(model), choice, options.prosody)?)
            }
        })
    }

    /// A live pack's graph with no engine around it.
    pub fn stepper(&self) -> Result<Stepper, BackendError> {
        Stepper::new(self.live()?, LiveOptions::default().attribute, 1, Duration::ZERO)
    }

    /// Does nothing but the integer matrix products of `times` batches, as a floor for benchmarks.
    pub fn run_products(&self, batch: usize, times: usize) -> Result<(), BackendError> {
        self.live()?.graph.run_products(batch, times)
    }

    fn live(&self) -> Result<&Arc<LiveModel>, BackendError> {
        match &self.kind {
            Kind::Live(model) => Ok(model),
            Kind::Studio(_) => Err(BackendError("a studio pack does not run in steps".into())),
        }
    }
}
