//! `ldptextembed`: sends what an utterance means under local differential privacy.

mod imp;
mod session;
mod settings;
mod utterance;

use gst::glib;
use gst::prelude::*;

glib::wrapper! {
    pub struct LdpTextEmbed(ObjectSubclass<imp::LdpTextEmbed>) @extends gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let element_type = LdpTextEmbed::static_type();
    gst::Element::register(Some(plugin), "ldptextembed", gst::Rank::NONE, element_type)
}
