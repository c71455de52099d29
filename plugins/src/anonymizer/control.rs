//! An element's settings, and its session while it runs.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use gst::glib::{self, ParamSpec};
use gst::prelude::*;
use speech_privacy_anonymizer::setting::Access;
use speech_privacy_anonymizer::{Error, Method, Session, Settings};

use crate::{lock, properties};

type Load = Box<dyn Fn(&Settings) -> Result<Session, Error> + Send + Sync>;

/// The settings that are properties of the base class.
const COMMON: [&str; 2] = ["channel-mode", "on-error"];

fn specs(method: Method, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<ParamSpec> {
    let defaults = Settings::of(method);
    let own =
        Settings::all().iter().filter(|one| one.applies_to(&defaults) && is_wanted(&one.name));
    own.map(|setting| properties::of_setting(setting, &defaults, prefix)).collect()
}

pub fn common_properties() -> Vec<ParamSpec> {
    let mut all = specs(Method::Pitch, "GstSpeechAnonymizer", |name| COMMON.contains(&name));
    let stats = glib::ParamSpecBoxed::builder::<gst::Structure>("stats").nick("Statistics");
    let help = "Frames, delay and processing time since the element started";
    all.push(stats.blurb(help).read_only().build());
    all
}

/// The properties that the element for `method` adds.
pub fn properties_of(method: Method) -> Vec<ParamSpec> {
    let is_own = |name: &str| name != "method" && !COMMON.contains(&name);
    if method == Method::Pitch {
        return specs(method, "GstPitchStandardize", is_own);
    }
    let mut all = specs(method, properties::SHARED, is_own);
    let keyed = glib::ParamSpecBoolean::builder("keyed").nick("Keyed").read_only();
    all.push(keyed.blurb("Whether a key chose the voice, while the element runs").build());
    all.extend(properties::of_model("The hash of the pack's manifest, while the element runs"));
    all
}

#[derive(Default)]
pub struct Control {
    load: OnceLock<Load>,
    settings: Mutex<Settings>,
    session: Mutex<Option<Arc<Session>>>,
}

impl Control {
    pub fn init(&self, method: Method, load: Load) {
        if self.load.set(load).is_ok() {
            lock(&self.settings).method = method;
        }
    }

    pub fn session(&self) -> Option<Arc<Session>> {
        lock(&self.session).clone()
    }

    pub fn start(&self) -> Result<Arc<Session>, Error> {
        let at_start = lock(&self.settings).clone();
        let session = Arc::new(self.load.get().expect("the subclass calls init")(&at_start)?);
        let settings = lock(&self.settings);
        // What was set while the model loaded found no session.
        for setting in Settings::all().iter().filter(|setting| setting.access == Access::Live) {
            if setting.get(&settings) != setting.get(&at_start) {
                session.set_value(&setting.name, setting.get(&settings))?;
            }
        }
        *lock(&self.session) = Some(Arc::clone(&session));
        Ok(session)
    }

    pub fn stop(&self) {
        lock(&self.session).take();
    }

    /// A bound on the delay at any rate.
    pub fn max_delay(&self) -> Duration {
        // Settings that have no pack never start, and so delay nothing.
        let expected = || lock(&self.settings).expected_max_delay().unwrap_or_default();
        self.session().map_or_else(expected, |session| session.max_delay())
    }

    /// For other streams, on top of the delay.
    pub fn max_wait(&self) -> Duration {
        self.session().map_or_else(|| lock(&self.settings).max_wait(), |session| session.max_wait())
    }

    pub fn set(&self, spec: &ParamSpec, value: &glib::Value) -> Result<(), Error> {
        let setting = properties::find(Settings::all(), spec);
        let (value, mut settings) =
            (properties::from_gvalue(value, &setting.kind), lock(&self.settings));
        if let Some(session) = self.session().filter(|_| setting.access == Access::Live) {
            session.set_value(&setting.name, value.clone())?;
        }
        setting.set(&mut settings, value)
    }

    pub fn get(&self, spec: &ParamSpec) -> glib::Value {
        let session = self.session();
        let session = session.as_deref();
        match spec.name() {
            "active-backend" => {
                properties::active_backend(session.and_then(Session::backend), spec)
            }
            "keyed" => session.and_then(Session::key).is_some().to_value(),
            "model-sha256" => session.and_then(Session::model_sha256).to_value(),
            _ => {
                let value = properties::find(Settings::all(), spec).get(&lock(&self.settings));
                properties::to_gvalue(value, spec)
            }
        }
    }
}
