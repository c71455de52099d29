//! The properties that every audio element has.

use gst::glib;
use gst::prelude::*;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstSpeechAnonymizerChannelMode")]
pub enum ChannelMode {
    #[default]
    #[enum_value(
        name = "Anonymize the downmix and write it to every channel, as for a stereo microphone",
        nick = "mix"
    )]
    Mix,
    #[enum_value(name = "Give each channel its own engine and voice", nick = "separate")]
    Separate,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstSpeechAnonymizerOnError")]
pub enum OnError {
    #[default]
    #[enum_value(name = "Post an error and stop", nick = "fail")]
    Fail,
    #[enum_value(
        name = "Post a warning and send silence, so that a call stays up",
        nick = "silence"
    )]
    Silence,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    pub channel_mode: ChannelMode,
    pub on_error: OnError,
}

pub fn properties() -> Vec<glib::ParamSpec> {
    vec![
        glib::ParamSpecEnum::builder::<ChannelMode>("channel-mode")
            .nick("Channel mode")
            .blurb("Whether the channels hold one speaker, or one each")
            .mutable_ready()
            .build(),
        glib::ParamSpecEnum::builder::<OnError>("on-error")
            .nick("On error")
            .blurb("What happens if anonymizing fails; the input never gets through")
            .mutable_playing()
            .build(),
        glib::ParamSpecBoxed::builder::<gst::Structure>("stats")
            .nick("Statistics")
            .blurb("Frames, delay and processing time since the element started")
            .read_only()
            .build(),
    ]
}
