//! From settings to a source of engines: the pack, its back end, and the voice.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use speech_privacy_dsp::pitch::{self, PitchControls, PitchEngine, PitchSettings};
use speech_privacy_dsp::{Engine, EngineError};
use speech_privacy_infer::{Backend, BackendChoice, BackendError};
use speech_privacy_neural::{Key, LiveOptions, Model, Pack, VoiceChoice, VoiceControl};

use crate::setting::{Access, Value};
use crate::{Error, Method, Settings};

/// Where this is false, the linker drops all the neural code.
const HAS_NEURAL: bool = Method::Vae.is_built() || Method::Gan.is_built();

type MakeEngine = Box<dyn Fn(usize) -> Result<Box<dyn Engine>, EngineError> + Send + Sync>;

/// Settings that are ready to run: the model is loaded, and the voice is chosen.
///
/// Any thread may use it, and none of its methods waits for sound to be processed.
pub struct Session {
    settings: Mutex<Settings>,
    max_delay: Duration,
    pub(crate) make_engine: MakeEngine,
    pitch: Arc<PitchControls>,
    neural: Option<Neural>,
}

struct Neural {
    model: Arc<Model>,
    backend: Backend,
    passed_over: Vec<BackendError>,
    key: Option<Key>,
    voice: Arc<VoiceControl>,
}

impl Session {
    /// Checks the settings, reads the key, and loads the model. Sessions share equal models.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let settings = settings.checked()?;
        let Some(pack) = settings.pack()? else {
            let pitch = Arc::new(PitchControls::default());
            pitch.update(|pitch| *pitch = settings.pitch());
            let controls = Arc::clone(&pitch);
            let make_engine = move |_| Ok(Box::new(PitchEngine::new(Arc::clone(&controls))) as _);
            return Ok(Self {
                pitch,
                ..Self::with_engines(&settings, pitch::MAX_HOLD, make_engine)
            });
        };
        Self::of_pack(&settings, pack)
    }

    /// As [`new`](Self::new), with the contents of a live pack's `manifest.json` and `model.onnx`
    /// in place of the pack that the settings name. It is for a host that has no file system.
    pub fn with_pack(settings: &Settings, manifest: &[u8], graph: Vec<u8>) -> Result<Self, Error> {
        let settings = settings.checked()?;
        settings.find("model")?;
        let pack = Pack::from_bytes(manifest, graph);
        Self::of_pack(&settings, pack.map_err(|cause| Error::Pack(cause.to_string()))?)
    }

    fn of_pack(settings: &Settings, pack: Pack) -> Result<Self, Error> {
        let options = settings.live_options();
        let max_delay = pack.max_hold(options);
        let neural = Neural::load(settings, pack)?;
        let (model, voice) = (Arc::clone(&neural.model), Arc::clone(&neural.voice));
        let make_engine = move |channel| model.engine(Arc::clone(&voice), channel, options);
        Ok(Self { neural: Some(neural), ..Self::with_engines(settings, max_delay, make_engine) })
    }

    /// A session around engines of your own, which hide only as much as you make them hide.
    ///
    /// `make_engine` gets 0 for a downmix, or else the channel's index. Of the settings, only
    /// `channel_mode` and `on_error` count.
    pub fn with_engines(
        settings: &Settings,
        max_delay: Duration,
        make_engine: impl Fn(usize) -> Result<Box<dyn Engine>, EngineError> + Send + Sync + 'static,
    ) -> Self {
        let (settings, make_engine) = (Mutex::new(settings.clone()), Box::new(make_engine));
        Self { settings, max_delay, make_engine, pitch: Arc::default(), neural: None }
    }

    /// Changes a [live](Access::Live) setting from the next hop on. After an error, it is as it was.
    pub fn set(&self, name: &str, value: &str) -> Result<(), Error> {
        let setting = self.settings().find(name)?;
        self.set_value(name, setting.parse(value)?)
    }

    /// As [`set`](Self::set), for a value that is not text.
    pub fn set_value(&self, name: &str, value: Value) -> Result<(), Error> {
        let mut settings = self.settings();
        let (setting, mut changed) = (settings.find(name)?, settings.clone());
        if setting.access != Access::Live {
            return Err(Error::Setting(format!("{name} cannot change after the start")));
        }
        setting.set(&mut changed, value)?;
        if let Some(neural) = self.neural.as_ref().filter(|_| name == "voice") {
            neural.voice.choose(choose_voice(&changed, neural.key.as_ref(), &neural.model)?);
        }
        self.pitch.update(|pitch| *pitch = changed.pitch());
        *settings = changed;
        Ok(())
    }

    /// A bound on [`Anonymizer::delay`](crate::Anonymizer::delay) at any rate.
    pub fn max_delay(&self) -> Duration {
        self.max_delay
    }

    /// As [`Settings::max_wait`].
    pub fn max_wait(&self) -> Duration {
        self.settings().max_wait()
    }

    /// The names of the pack's voices. The pitch method has none.
    pub fn voices(&self) -> impl Iterator<Item = &str> {
        self.neural.iter().flat_map(|neural| neural.model.voices().names())
    }

    /// The key that chose the voice, from which keys for other speakers can be derived.
    pub fn key(&self) -> Option<&Key> {
        self.neural.as_ref()?.key.as_ref()
    }

    /// The hash of the pack's manifest, which holds those of its other files.
    pub fn model_sha256(&self) -> Option<&str> {
        self.neural.as_ref().map(|neural| neural.model.sha256())
    }

    /// The back end that runs the model.
    pub fn backend(&self) -> Option<BackendChoice> {
        self.neural.as_ref().map(|neural| neural.backend.into())
    }

    /// Why each ONNX Runtime that was named or present is not in use. Show these to the user.
    pub fn passed_over(&self) -> &[BackendError] {
        self.neural.as_ref().map_or(&[], |neural| &neural.passed_over)
    }

    pub(crate) fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Settings {
    /// As [`Session::max_delay`], with no file read. A pack in a folder counts as the method's own.
    pub fn expected_max_delay(&self) -> Result<Duration, Error> {
        let model = self.model.clone().filter(|model| Pack::names_studio(model));
        let pack = Self { model, ..self.clone() }.pack()?;
        Ok(pack.map_or(pitch::MAX_HOLD, |pack| pack.max_hold(self.live_options())))
    }

    /// How long a call to [`process`](crate::Anonymizer::process) may wait for other streams.
    pub fn max_wait(&self) -> Duration {
        Duration::from_millis(self.batch_wait.into())
    }

    fn pack(&self) -> Result<Option<Pack>, Error> {
        let pack = match (self.method, &self.model) {
            (Method::Pitch, _) => return Ok(None),
            _ if !HAS_NEURAL => {
                return Err(Error::Pack("this build has only the pitch method".into()));
            }
            (_, Some(path)) => Pack::open(path),
            (Method::Vae, None) => Pack::embedded("vae"),
            (Method::Gan, None) => Pack::embedded("gan"),
        };
        pack.map(Some).map_err(|cause| Error::Pack(cause.to_string()))
    }

    fn pitch(&self) -> PitchSettings {
        let Self { target_pitch, source_pitch, formants, engine, .. } = *self;
        PitchSettings {
            target_hz: target_pitch,
            source_hz: source_pitch,
            formants,
            shifter: engine,
        }
    }

    fn live_options(&self) -> LiveOptions {
        let Self { vocoder, prosody, attribute, batch, .. } = *self;
        let batch = NonZeroUsize::new(batch as usize).unwrap_or(NonZeroUsize::MIN);
        LiveOptions { vocoder, prosody, attribute, batch, batch_wait: self.max_wait() }
    }
}

fn no_model(cause: impl Display) -> Error {
    Error::Model(cause.to_string())
}

fn no_voice(cause: impl Display) -> Error {
    Error::Voice(cause.to_string())
}

/// A key overrides the name, which must be known all the same.
fn choose_voice(
    settings: &Settings,
    key: Option<&Key>,
    model: &Model,
) -> Result<VoiceChoice, Error> {
    let named = VoiceChoice::named(&settings.voice, model.voices()).map_err(no_voice)?;
    Ok(key.cloned().map_or(named, VoiceChoice::from))
}

impl Neural {
    fn load(settings: &Settings, pack: Pack) -> Result<Self, Error> {
        let key = match (&settings.voice_key, &settings.voice_key_file) {
            (Some(_), Some(_)) => {
                return Err(no_voice("set voice-key or voice-key-file, not both"));
            }
            (Some(text), None) => Some(Key::from_text(text).map_err(no_voice)?),
            (None, path) => path.as_deref().map(Key::from_file).transpose().map_err(no_voice)?,
        };
        let (library, mut passed_over) = (settings.onnxruntime_path.as_deref(), Vec::new());
        let mut resolve = || settings.backend.resolve(library, &mut passed_over).map_err(no_model);
        let load_on = |backend| match catch_unwind(AssertUnwindSafe(|| Model::load(&pack, backend)))
        {
            Ok(loaded) => loaded.map(|model| (model, backend)).map_err(no_model),
            Err(_) => Err(no_model("its graph is malformed")),
        };
        let is_left_open = settings.backend == BackendChoice::Auto && library.is_none();
        let (model, backend) = if pack.is_live() && is_left_open {
            // ONNX Runtime is slower at a live pack, but has more operators.
            load_on(Backend::Builtin).or_else(|cause| match resolve()? {
                other if other != Backend::Builtin => load_on(other),
                _ => Err(cause),
            })?
        } else {
            load_on(resolve()?)?
        };
        model.check(settings.live_options()).map_err(no_model)?;
        let voice = VoiceControl::new(choose_voice(settings, key.as_ref(), &model)?);
        Ok(Self { model, backend, passed_over, key, voice })
    }
}
