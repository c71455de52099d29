//! `speechredact`: the base class around an engine that mutes names and numbers, and keeps the voice.

mod imp;
mod settings;

use gst::glib;
use gst::prelude::*;

use crate::anonymizer::Anonymizer;

glib::wrapper! {
    pub struct SpeechRedact(ObjectSubclass<imp::SpeechRedact>) @extends Anonymizer,
        gst_audio::AudioFilter, gst_base::BaseTransform, gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    gst::Element::register(
        Some(plugin),
        "speechredact",
        gst::Rank::NONE,
        SpeechRedact::static_type(),
    )
}
