//! `pitchstandardize`: moves every speaker's mean pitch to one target.

mod choices;
mod imp;

use gst::glib;
use gst::prelude::*;

use crate::anonymizer::Anonymizer;

glib::wrapper! {
    pub struct PitchStandardize(ObjectSubclass<imp::PitchStandardize>)
        @extends Anonymizer, gst_audio::AudioFilter, gst_base::BaseTransform, gst::Element,
            gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let element_type = PitchStandardize::static_type();
    gst::Element::register(Some(plugin), "pitchstandardize", gst::Rank::NONE, element_type)
}
