//! A neural element's settings, and its session while it runs.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gst::glib;
use gst::prelude::*;
use speech_privacy_dsp::{Engine, EngineError};
use speech_privacy_neural::Pack;

use super::session::{Session, StartError};
use super::settings::Settings;
use crate::{backend, lock};

pub struct State {
    own_pack: fn() -> Pack,
    settings: Mutex<Settings>,
    session: Mutex<Option<Arc<Session>>>,
}

impl State {
    pub fn new(own_pack: fn() -> Pack) -> Self {
        Self { own_pack, settings: Mutex::default(), session: Mutex::default() }
    }

    fn session(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone()
    }

    pub fn set(&self, name: &str, value: &glib::Value, element: &gst::Element) {
        let mut settings = lock(&self.settings);
        let mut changed = settings.clone();
        changed.set(name, value);
        let running = self.session().filter(|_| name == "voice");
        match running.map_or(Ok(()), |session| session.change_voice(changed.voice())) {
            Ok(()) => *settings = changed,
            Err(cause) => {
                drop(settings);
                gst::element_warning!(
                    element,
                    gst::LibraryError::Settings,
                    ("The voice stays as it was: {cause}")
                );
            }
        }
    }

    pub fn get(&self, name: &str) -> glib::Value {
        match name {
            "active-backend" => backend::active(self.session().map(|session| session.backend)),
            "keyed" => self.session().is_some_and(|session| session.is_keyed).to_value(),
            "model-sha256" => self.session().as_ref().map(|s| s.model.sha256()).to_value(),
            name => lock(&self.settings).get(name),
        }
    }

    pub fn start(&self, element: &gst::Element) -> Result<(), gst::ErrorMessage> {
        let at_start = lock(&self.settings).clone();
        let refusal = |cause: StartError| gst::error_msg!(gst::LibraryError::Settings, ("{cause}"));
        let session = Arc::new(Session::start(&at_start, self.own_pack).map_err(refusal)?);
        let settings = lock(&self.settings);
        // A voice that was set while the model loaded found no session.
        if settings.voice() != at_start.voice() {
            session.change_voice(settings.voice()).map_err(|cause| refusal(cause.into()))?;
        }
        *lock(&self.session) = Some(Arc::clone(&session));
        drop(settings);
        backend::warn_of(&session.passed_over, element);
        Ok(())
    }

    pub fn stop(&self) {
        lock(&self.session).take();
    }

    pub fn engine(&self, channel: usize) -> Result<Box<dyn Engine>, EngineError> {
        let stopped = || EngineError::Failed("the element has stopped".into());
        self.session().ok_or_else(stopped)?.engine(channel)
    }

    pub fn max_hold(&self) -> Duration {
        match self.session() {
            Some(session) => session.max_hold(),
            None => {
                let settings = lock(&self.settings);
                let pack = settings.model.as_deref().and_then(Pack::named);
                pack.unwrap_or_else(self.own_pack).max_hold(settings.delivery)
            }
        }
    }
}
