//! The properties with which every neural element chooses its back end.

use std::path::PathBuf;

use gst::glib;
use gst::prelude::*;
use speech_privacy_neural::{self as neural, Backend, BackendError};

use crate::mirror::mirror;

mirror!(neural::BackendChoice as "GstSpeechPrivacyBackend" {
    Auto = "auto": "The built-in one for a live pack, unless onnxruntime-path is set; otherwise ONNX Runtime if it is usable",
    OnnxRuntime = "onnxruntime": "ONNX Runtime, or an error",
    Builtin = "builtin": "The one that is compiled in",
});

#[derive(Clone, Default)]
pub struct BackendSettings {
    choice: neural::BackendChoice,
    onnxruntime_path: Option<PathBuf>,
}

impl BackendSettings {
    pub fn properties() -> [glib::ParamSpec; 3] {
        [
            glib::ParamSpecEnum::builder_with_default("backend", BackendChoice::Auto)
                .nick("Back end")
                .blurb("What runs the model")
                .mutable_ready()
                .build(),
            glib::ParamSpecString::builder("onnxruntime-path")
                .nick("ONNX Runtime path")
                .blurb("The library file to try first")
                .mutable_ready()
                .build(),
            glib::ParamSpecEnum::builder_with_default("active-backend", BackendChoice::Auto)
                .nick("Active back end")
                .blurb("The back end in use, or auto while the element is stopped")
                .read_only()
                .build(),
        ]
    }

    pub fn set(&mut self, name: &str, value: &glib::Value) {
        const CHECKED: &str = "GObject checks types";
        match name {
            "backend" => self.choice = value.get::<BackendChoice>().expect(CHECKED).into(),
            "onnxruntime-path" => self.onnxruntime_path = value.get().expect(CHECKED),
            name => unreachable!("no writable property {name}"),
        }
    }

    pub fn get(&self, name: &str) -> glib::Value {
        match name {
            "backend" => BackendChoice::from(self.choice).to_value(),
            "onnxruntime-path" => self.onnxruntime_path.to_value(),
            name => unreachable!("no readable property {name}"),
        }
    }

    /// Whether the user has said nothing of back ends.
    #[cfg(feature = "neural")]
    pub fn is_left_open(&self) -> bool {
        self.choice == neural::BackendChoice::Auto && self.onnxruntime_path.is_none()
    }

    pub fn resolve(&self, passed_over: &mut Vec<BackendError>) -> Result<Backend, BackendError> {
        self.choice.resolve(self.onnxruntime_path.as_deref(), passed_over)
    }
}

/// The value of `active-backend`.
pub fn active(backend: Option<neural::BackendChoice>) -> glib::Value {
    BackendChoice::from(backend.unwrap_or_default()).to_value()
}

pub fn warn_of(passed_over: &[BackendError], element: &gst::Element) {
    for why in passed_over {
        gst::element_warning!(
            element,
            gst::LibraryError::Init,
            ("An ONNX Runtime was passed over: {why}")
        );
    }
}
