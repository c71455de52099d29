//! The elements' properties.

use std::path::PathBuf;

use gst::glib;
use gst::prelude::*;
use speech_privacy_neural as neural;

use super::choices::{Attribute, Prosody, VocoderKind};
use crate::backend::BackendSettings;

const DEFAULT_VOICE: &str = "neutral";
const LARGEST_BATCH: u32 = 16;

/// It has no `Debug`, since it holds the key.
#[derive(Clone, Default)]
pub struct Settings {
    pub model: Option<PathBuf>,
    pub backend: BackendSettings,
    pub delivery: neural::Delivery,
    voice: Option<String>,
    pub voice_key: Option<String>,
    pub voice_key_file: Option<PathBuf>,
}

pub fn properties() -> Vec<glib::ParamSpec> {
    let defaults = neural::Delivery::default();
    let text = |name, nick, blurb| glib::ParamSpecString::builder(name).nick(nick).blurb(blurb);
    [
        text("voice", "Voice", "neutral, deep, bright, warm, clear, or random for a new one at each start; a key overrides it")
            .default_value(DEFAULT_VOICE)
            .mutable_playing()
            .build(),
        text("voice-key", "Voice key", "A secret that always gives the same pseudo-voice")
            .write_only()
            .mutable_ready()
            .build(),
        text("voice-key-file", "Voice key file", "A file of up to 64 KiB that holds the voice key, since command lines are public")
            .mutable_ready()
            .build(),
        glib::ParamSpecBoolean::builder("keyed").nick("Keyed").blurb("Whether a key chose the voice, while the element runs").read_only().build(),
        glib::ParamSpecEnum::builder_with_default("prosody", Prosody::from(defaults.prosody))
            .nick("Prosody")
            .blurb("Whose intonation is heard")
            .mutable_ready()
            .build(),
        glib::ParamSpecEnum::builder_with_default("vocoder", VocoderKind::from(defaults.vocoder))
            .nick("Vocoder")
            .blurb("How the model's output becomes sound")
            .mutable_ready()
            .build(),
        glib::ParamSpecUInt::builder("batch")
            .nick("Batch")
            .blurb("How many 20 ms steps run together; each further one adds 20 ms of latency and saves CPU, and the sound is the same")
            .minimum(1)
            .maximum(LARGEST_BATCH)
            .default_value(1)
            .mutable_ready()
            .build(),
        text("model", "Model", "studio, for recordings, or the folder of a model pack")
            .mutable_ready()
            .build(),
        text("model-sha256", "Model hash", "The hash of the pack's manifest, while the element runs")
            .read_only()
            .build(),
    ]
    .into_iter()
    .chain(BackendSettings::properties())
    .collect()
}

pub fn attribute_property() -> glib::ParamSpec {
    let default = Attribute::from(neural::Attribute::default());
    glib::ParamSpecEnum::builder_with_default("attribute", default)
        .nick("Attribute")
        .blurb("What the model was trained to hide; each variant also replaces the whole voice")
        .mutable_ready()
        .build()
}

impl Settings {
    pub fn voice(&self) -> &str {
        self.voice.as_deref().unwrap_or(DEFAULT_VOICE)
    }

    pub fn set(&mut self, name: &str, value: &glib::Value) {
        const CHECKED: &str = "GObject checks types";
        let path = || value.get().expect(CHECKED);
        match name {
            "voice" => self.voice = value.get().expect(CHECKED),
            "voice-key" => self.voice_key = value.get().expect(CHECKED),
            "voice-key-file" => self.voice_key_file = path(),
            "prosody" => self.delivery.prosody = value.get::<Prosody>().expect(CHECKED).into(),
            "vocoder" => self.delivery.vocoder = value.get::<VocoderKind>().expect(CHECKED).into(),
            "attribute" => {
                self.delivery.attribute = value.get::<Attribute>().expect(CHECKED).into();
            }
            "batch" => {
                let steps = value.get::<u32>().expect(CHECKED) as usize;
                self.delivery.batch = steps.try_into().expect("GObject checks ranges");
            }
            "model" => self.model = path(),
            name => self.backend.set(name, value),
        }
    }

    pub fn get(&self, name: &str) -> glib::Value {
        match name {
            "voice" => self.voice().to_value(),
            "voice-key-file" => self.voice_key_file.to_value(),
            "prosody" => Prosody::from(self.delivery.prosody).to_value(),
            "vocoder" => VocoderKind::from(self.delivery.vocoder).to_value(),
            "attribute" => Attribute::from(self.delivery.attribute).to_value(),
            "batch" => (self.delivery.batch.get() as u32).to_value(),
            "model" => self.model.to_value(),
            name => self.backend.get(name),
        }
    }
}
