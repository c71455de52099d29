//! What this machine has of the things that the project can use.

use speech_privacy_infer::OnnxRuntime;
use speech_privacy_infer::published::Published;
use speech_privacy_media::Format;
use speech_privacy_media::pipeline::make_element;

use super::finding::Finding;
use crate::mic;

pub fn plugin() -> Finding {
    let plugin = gst::Registry::get().find_plugin("speechprivacy");
    match plugin.and_then(|plugin| Some((plugin.version().to_string(), plugin.filename()?))) {
        Some((version, path)) => Finding::Good(format!("plugin {version} at {}", path.display())),
        None => Finding::Lack(
            "other programs do not find the plugin; this command has its own copy".into(),
            "Install the package, or put libgstspeechprivacy.so's folder in GST_PLUGIN_PATH."
                .into(),
        ),
    }
}

pub fn formats() -> Finding {
    let lacks_element = |format: &Format| {
        format.element_names().iter().any(|name| gst::ElementFactory::find(name).is_none())
    };
    let lacking = Format::ALL.into_iter().map(|one| one.0).filter(lacks_element);
    let names: Vec<_> = lacking.map(|format| format.to_string()).collect();
    if names.is_empty() {
        return Finding::Good("every file format can be written".into());
    }
    Finding::Lack(
        format!("these formats cannot be written: {}", names.join(", ")),
        "Install gstreamer1.0-plugins-base, gstreamer1.0-plugins-good and gstreamer1.0-libav."
            .into(),
    )
}

pub fn backend() -> Finding {
    const LIVE: &str = "live models use the built-in back end";
    let mut passed_over = String::new();
    match OnnxRuntime::find(None, |why| passed_over += &format!("; passed over {why}")) {
        Some(_) => Finding::Good(format!(
            "{LIVE}; studio, redaction and text use ONNX Runtime{passed_over}"
        )),
        None => Finding::Lack(
            format!(
                "{LIVE}; so do studio, redaction and text, at more CPU than ONNX Runtime{passed_over}"
            ),
            "Set ORT_DYLIB_PATH to a libonnxruntime.so of version 1.17 or later.".into(),
        ),
    }
}

pub fn model(model: &Published) -> Finding {
    let Published { name, purpose, .. } = model;
    let folder = model.folder();
    match model.check_sizes() {
        Ok(()) => Finding::Good(format!("the model {name} is in {}", folder.display())),
        Err(cause) => Finding::Lack(
            format!("the model {name} ({purpose}) cannot be used: {cause}"),
            format!("Run `speech-privacy models get {name}`."),
        ),
    }
}

pub fn microphone() -> Finding {
    match make_element("pulsesrc").and_then(|_| mic::server::real_microphone(None)) {
        Ok(name) => Finding::Good(format!("`speech-privacy mic` would listen to {name}")),
        Err(cause) => Finding::Lack(
            format!("`speech-privacy mic` would fail: {cause:#}"),
            "It needs PulseAudio or pipewire-pulse, pactl, and gstreamer1.0-plugins-good.".into(),
        ),
    }
}
