//! The options that decide what is done to a recording.

use serde::Serialize;
use serde_json::{Value, json};
use speech_privacy_anonymizer::Settings;
use speech_privacy_anonymizer::setting::Setting;
use speech_privacy_media::Format;
use speech_privacy_redact::Fill;

/// What shares a pseudo-voice that a key chooses.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VoicePer {
    File,
    Folder,
    All,
}

/// Where the pitch method gets the speaker's mean pitch.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MeanPitch {
    Running,
    Whole,
}

#[derive(Clone, Default)]
pub struct Options {
    /// Its `on_error` is not used: a file of silence must not pass for a success.
    pub settings: Settings,
    /// The names of the settings that the user chose. Unless `channel-mode` is one, each
    /// recording's sound decides that.
    pub chosen: Vec<String>,
    /// Otherwise it follows from a file's name.
    pub format: Option<Format>,
    pub mean_pitch: Option<MeanPitch>,
    pub voice_per: Option<VoicePer>,
    /// These keep their original sound. The first is 1.
    pub kept_channels: Vec<u32>,
    /// The user's word that all channels keep theirs, so that spans are only muted.
    pub keeps_voices: bool,
    /// What takes the place of a muted span.
    pub fill: Fill,
}

impl Options {
    pub fn has_chosen(&self, name: &str) -> bool {
        self.chosen.iter().any(|chosen| chosen == name)
    }
}

/// Whether a user may set it by name, once the method is chosen.
pub fn is_user_setting(setting: &Setting<Settings>, settings: &Settings) -> bool {
    setting.applies_to(settings) && !["method", "on-error"].contains(&setting.name.as_str())
}

/// Those settings' values as ledgers and reports hold them, with nothing of a key.
pub fn properties(settings: &Settings) -> Value {
    let all = Settings::all().iter();
    let shown = all.filter(|one| is_user_setting(one, settings) && !one.name.contains("key"));
    shown.map(|one| (one.name.clone(), json!(one.get(settings).to_text()))).collect()
}
