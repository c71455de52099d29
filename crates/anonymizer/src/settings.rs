//! Every setting, declared once. The elements' properties, the command's `--set` and
//! docs/properties.md come from here.

use std::path::PathBuf;

use speech_privacy_dsp::pitch::{DEFAULT_TARGET_HZ, Formants, PITCH_RANGE_HZ, Shifter};
use speech_privacy_dsp::vocoder::VocoderKind;
use speech_privacy_infer::BackendChoice;
use speech_privacy_neural::{Attribute, Prosody};

use crate::setting::{Choices, Setting};
use crate::{Error, declare_settings};

/// A way to anonymize.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Says the words again in a pseudo-voice.
    Vae,
    /// The same, with a model that was trained against an attribute.
    Gan,
    /// Moves the speaker's mean pitch to a target, as a light disguise.
    Pitch,
}

impl Method {
    /// Whether this build has it.
    pub const fn is_built(self) -> bool {
        match self {
            Self::Vae => cfg!(feature = "vae"),
            Self::Gan => cfg!(feature = "gan"),
            Self::Pitch => true,
        }
    }
}

/// Whose speech the channels hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChannelMode {
    /// One speaker's.
    Mix,
    /// One speaker's each.
    Separate,
}

/// What follows a failure. Either way, the output is silence from then on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    /// Every call returns the error.
    Fail,
    /// Calls succeed, and give as many frames as came.
    Silence,
}

// GStreamer programs may give a choice by its place in its list, so new ones go at the end.

/// The methods' names, for whatever else lets users choose one.
pub const METHODS: Choices<Method> = &[
    (Method::Vae, "vae", "Say the words again in a pseudo-voice"),
    (Method::Gan, "gan", "The same, trained against a chosen attribute"),
    (Method::Pitch, "pitch", "Move the speaker's mean pitch to a standard one"),
];

#[rustfmt::skip]
const CHANNEL_MODES: Choices<ChannelMode> = &[
    (ChannelMode::Mix, "mix", "Anonymize the downmix and write it to every channel, as for a stereo microphone"),
    (ChannelMode::Separate, "separate", "Give each channel its own engine and voice"),
];

const ON_ERROR: Choices<OnError> = &[
    (OnError::Fail, "fail", "Post an error and stop"),
    (OnError::Silence, "silence", "Post a warning and send silence, so that a call stays up"),
];

#[rustfmt::skip]
const FORMANTS: Choices<Formants> = &[
    (Formants::Preserve, "preserve", "Leave the formants where they are"),
    (Formants::Standardize, "standardize", "Move vocal-tract length and long-term spectrum to a reference"),
];

const SHIFTERS: Choices<Shifter> = &[
    (Shifter::PhaseVocoder, "phase-vocoder", "Move harmonics in the spectrum"),
    (Shifter::OverlapAdd, "overlap-add", "Space the glottal pulses anew"),
];

#[rustfmt::skip]
const PROSODIES: Choices<Prosody> = &[
    (Prosody::Replace, "replace", "Predict intonation from the words"),
    (Prosody::Keep, "keep", "Follow the speaker's intonation, which tells something of who they are"),
    (Prosody::Auto, "auto", "As replace, but rise wherever the speaker's pitch is high for them, so that questions rise"),
];

const VOCODERS: Choices<VocoderKind> = &[
    (VocoderKind::SourceFilter, "source-filter", "Pulses and noise through a filter"),
    (VocoderKind::GriffinLim, "griffin-lim", "Phases found by iteration; 30 ms more latency"),
];

const ATTRIBUTES: Choices<Attribute> = &[
    (Attribute::Speaker, "speaker", "Who is speaking"),
    (Attribute::Gender, "gender", "The speaker's sex"),
    (Attribute::Accent, "accent", "The speaker's accent, which as measured is not hidden"),
];

/// The back ends' names, for whatever else lets users choose one.
#[rustfmt::skip]
pub const BACKENDS: Choices<BackendChoice> = &[
    (BackendChoice::Auto, "auto", "The built-in one for a live pack, unless onnxruntime-path is set; otherwise ONNX Runtime if it is usable"),
    (BackendChoice::OnnxRuntime, "onnxruntime", "ONNX Runtime, or an error"),
    (BackendChoice::Builtin, "builtin", "The one that is compiled in"),
];

declare_settings! {
    /// All that a user chooses. It has no `Debug`, since it may hold a key.
    pub struct Settings {
        /// How the speech is anonymized.
        method: Method = Method::Vae => ("Method", METHODS, Fixed, |_| true),
        /// Whether the channels hold one speaker, or one each.
        channel_mode: ChannelMode = ChannelMode::Mix => ("Channel mode", CHANNEL_MODES, Fixed, |_| true),
        /// What happens if anonymizing fails; the input never gets through.
        on_error: OnError = OnError::Fail => ("On error", ON_ERROR, Live, |_| true),

        /// The pitch in Hz that the speaker's mean moves to.
        target_pitch: f32 = DEFAULT_TARGET_HZ => ("Target pitch", PITCH_RANGE_HZ, Live, is_pitch),
        /// The speaker's mean pitch in Hz, or 0 to track it; other values under 60 count as 60.
        source_pitch: Option<f32> = None => ("Source pitch", PITCH_RANGE_HZ, Live, is_pitch),
        /// What happens to the vocal tract's resonances.
        formants: Formants = Formants::default() => ("Formants", FORMANTS, Live, is_pitch),
        /// How voiced sounds get their new pitch.
        engine: Shifter = Shifter::default() => ("Engine", SHIFTERS, Fixed, is_pitch),

        /// neutral, deep, bright, warm, clear, or random for a new one at each start; a key
        /// overrides it.
        voice: String = "neutral".into() => ("Voice", (), Live, is_neural),
        /// A secret that always gives the same pseudo-voice.
        voice_key: Option<String> = None => ("Voice key", (), Secret, is_neural),
        /// A file of up to 64 KiB that holds the voice key, since command lines are public.
        voice_key_file: Option<PathBuf> = None => ("Voice key file", (), Fixed, is_neural),
        /// Whose intonation is heard.
        prosody: Prosody = Prosody::default() => ("Prosody", PROSODIES, Fixed, is_neural),
        /// How the model's output becomes sound.
        vocoder: VocoderKind = VocoderKind::default() => ("Vocoder", VOCODERS, Fixed, is_neural),
        /// How many 20 ms steps run together; each further one adds 20 ms of latency and saves CPU,
        /// and the sound is the same.
        batch: u32 = 1 => ("Batch", 1..=16u32, Fixed, is_neural),
        /// For servers: how many milliseconds a step may wait for other live streams' steps, to run
        /// with them; it adds to the latency and saves CPU, and the sound is the same.
        batch_wait: u32 = 0 => ("Batch wait", 0..=10u32, Fixed, is_neural),
        /// studio, for recordings, or the folder of a model pack.
        model: Option<PathBuf> = None => ("Model", (), Fixed, is_neural),
        /// What runs the model.
        backend: BackendChoice = BackendChoice::Auto => ("Back end", BACKENDS, Fixed, is_neural),
        /// The library file to try first.
        onnxruntime_path: Option<PathBuf> = None => ("ONNX Runtime path", (), Fixed, is_neural),
        /// What the model was trained to hide; each variant also replaces the whole voice.
        attribute: Attribute = Attribute::default() => ("Attribute", ATTRIBUTES, Fixed, is_gan),
    }
}

fn is_pitch(settings: &Settings) -> bool {
    settings.method == Method::Pitch
}

fn is_neural(settings: &Settings) -> bool {
    !is_pitch(settings)
}

fn is_gan(settings: &Settings) -> bool {
    settings.method == Method::Gan
}

impl Settings {
    /// The defaults for `method`.
    pub fn of(method: Method) -> Self {
        Self { method, ..Self::default() }
    }

    /// The defaults, changed by names and values as users type them, in any order.
    pub fn from_pairs<'a>(
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        let (method, others): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|&(name, _)| name == "method");
        let mut settings = Self::default();
        method.into_iter().chain(others).try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }

    /// Changes a setting, given its name and value as users type them. Set `method` first, since it
    /// decides which others there are.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let setting = self.find(name)?;
        setting.set(self, setting.parse(value)?)
    }

    /// The setting of this name, if this method has one.
    pub fn find(&self, name: &str) -> Result<&'static Setting<Self>, Error> {
        let own = || Self::all().iter().filter(|setting| setting.applies_to(self));
        own().find(|setting| setting.name == name).ok_or_else(|| {
            let names: Vec<_> = own().map(|setting| setting.name.as_str()).collect();
            Error::Setting(format!("cannot set {name:?}; the settings are {}", names.join(", ")))
        })
    }

    /// A copy in which all values are in range. A change that the method would ignore is an error:
    /// whoever sets a key must not get a mere shift of pitch.
    pub(crate) fn checked(&self) -> Result<Self, Error> {
        let mut checked = Self::of(self.method);
        for setting in Self::all() {
            let value = setting.get(self);
            if value != setting.get(&checked) {
                self.find(&setting.name)?.set(&mut checked, value)?;
            }
        }
        Ok(checked)
    }
}
