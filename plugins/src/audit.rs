//! The one message with which each element starts, for audit logs.

use gst::glib;
use gst::prelude::*;

/// The name of the message's structure.
pub const SETTINGS_MESSAGE: &str = "speech-privacy-settings";

/// The name of a file of keys or words often is the speaker's, and there are no statistics yet.
const LEFT_OUT: [&str; 3] = ["voice-key-file", "redact-words", "stats"];

/// The properties of `element` that do not come from GStreamer's own classes.
pub fn own_properties(element: &gst::Element) -> Vec<glib::ParamSpec> {
    let is_inherited = |owner| gst_audio::AudioFilter::static_type().is_a(owner);
    let all = element.list_properties();
    all.iter().filter(|spec| !is_inherited(spec.owner_type())).cloned().collect()
}

pub(crate) fn warn_of_runtimes(element: &gst::Element, passed_over: &[impl std::fmt::Display]) {
    for why in passed_over {
        gst::element_warning!(
            element,
            gst::LibraryError::Init,
            ("An ONNX Runtime was passed over: {why}")
        );
    }
}

/// Warns of each ONNX Runtime that was `passed_over`, and then posts the settings.
pub(crate) fn post_start(element: &gst::Element, passed_over: &[impl std::fmt::Display]) {
    warn_of_runtimes(element, passed_over);
    let mut fields = gst::Structure::builder(SETTINGS_MESSAGE)
        .field_if_some("element", element.factory().map(|factory| factory.name()))
        .field("version", env!("CARGO_PKG_VERSION"))
        .build();
    for spec in own_properties(element) {
        if !spec.flags().contains(glib::ParamFlags::READABLE) || LEFT_OUT.contains(&spec.name()) {
            continue;
        }
        let value = element.property_value(spec.name());
        if let Some((_, choice)) = glib::EnumValue::from_value(&value) {
            fields.set(spec.name(), choice.nick());
        } else if let Ok(text) = value.get::<Option<&str>>() {
            fields.set_if_some(spec.name(), text);
        } else {
            // SAFETY: what remains are numbers and booleans, which any thread may read.
            fields.set_value(spec.name(), unsafe { value.into_send_value() });
        }
    }
    let _ = element.post_message(gst::message::Element::builder(fields).src(element).build());
}
