use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use gst::glib;
use gst::prelude::*;
use gst_audio::subclass::prelude::*;
use gst_base::subclass::BaseTransformMode;
use speech_privacy_dsp::{Engine, EngineError};
use speech_privacy_neural::Pack;

use super::session::{Session, StartError};
use super::settings::{self, Settings};
use crate::anonymizer::{Anonymizer, AnonymizerImpl};
use crate::{backend, lock};

#[derive(Default)]
pub struct VaeAnonymize {
    settings: Mutex<Settings>,
    session: Mutex<Option<Arc<Session>>>,
}

impl VaeAnonymize {
    fn session(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone()
    }
}

#[glib::object_subclass]
impl ObjectSubclass for VaeAnonymize {
    const NAME: &'static str = "GstVaeAnonymize";
    type Type = super::VaeAnonymize;
    type ParentType = Anonymizer;
}

impl ObjectImpl for VaeAnonymize {
    fn properties() -> &'static [glib::ParamSpec] {
        static PROPERTIES: LazyLock<Vec<glib::ParamSpec>> = LazyLock::new(settings::properties);
        &PROPERTIES
    }

    fn set_property(&self, _id: usize, value: &glib::Value, pspec: &glib::ParamSpec) {
        let mut settings = lock(&self.settings);
        let mut changed = settings.clone();
        changed.set(pspec.name(), value);
        let running = self.session().filter(|_| pspec.name() == "voice");
        match running.map_or(Ok(()), |session| session.change_voice(changed.voice())) {
            Ok(()) => *settings = changed,
            Err(cause) => {
                drop(settings);
                gst::element_imp_warning!(
                    self,
                    gst::LibraryError::Settings,
                    ("The voice stays as it was: {cause}")
                );
            }
        }
    }

    fn property(&self, _id: usize, pspec: &glib::ParamSpec) -> glib::Value {
        match pspec.name() {
            "active-backend" => backend::active(self.session().map(|session| session.backend)),
            "model-sha256" => self.session().as_ref().map(|s| s.model.sha256()).to_value(),
            name => lock(&self.settings).get(name),
        }
    }
}

impl GstObjectImpl for VaeAnonymize {}

impl ElementImpl for VaeAnonymize {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "VAE voice anonymizer",
                "Filter/Effect/Audio",
                "Says the speaker's words again in a pseudo-voice",
                "The gst-speech-privacy authors",
            )
        });
        Some(&METADATA)
    }
}

impl BaseTransformImpl for VaeAnonymize {
    const MODE: BaseTransformMode = BaseTransformMode::NeverInPlace;
    const PASSTHROUGH_ON_SAME_CAPS: bool = false;
    const TRANSFORM_IP_ON_PASSTHROUGH: bool = false;

    fn start(&self) -> Result<(), gst::ErrorMessage> {
        let at_start = lock(&self.settings).clone();
        let refusal = |cause: StartError| gst::error_msg!(gst::LibraryError::Settings, ("{cause}"));
        let session = Arc::new(Session::start(&at_start).map_err(refusal)?);
        // A voice that was set while the model loaded found no session.
        let settings = lock(&self.settings);
        session.change_voice(settings.voice()).map_err(|cause| refusal(cause.into()))?;
        *lock(&self.session) = Some(Arc::clone(&session));
        drop(settings);
        backend::warn_of(&session.passed_over, self.obj().upcast_ref());
        self.parent_start()
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        lock(&self.session).take();
        self.parent_stop()
    }
}

impl AudioFilterImpl for VaeAnonymize {}

impl AnonymizerImpl for VaeAnonymize {
    fn make_engine(&self, voice: usize) -> Result<Box<dyn Engine>, EngineError> {
        let stopped = || EngineError::Failed("the element has stopped".into());
        self.session().ok_or_else(stopped)?.engine(voice)
    }

    fn max_hold(&self) -> Duration {
        match self.session() {
            Some(session) => session.max_hold(),
            None => {
                let settings = lock(&self.settings);
                let pack = settings.model.as_deref().and_then(Pack::named);
                pack.unwrap_or_else(Pack::default_vae).max_hold(settings.delivery)
            }
        }
    }
}
