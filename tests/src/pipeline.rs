//! Runs whole pipelines.

use gst::prelude::*;

use crate::{Output, init};

/// Only a hang takes this long.
const PATIENCE: gst::ClockTime = gst::ClockTime::from_seconds(120);

/// A pipeline that stops when it is dropped.
pub struct Pipeline(pub gst::Pipeline);

impl Pipeline {
    /// From `gst-launch-1.0` syntax. Set paths afterwards, as properties.
    pub fn parse(description: &str) -> Self {
        init();
        let element = gst::parse::launch(description).expect("the pipeline's elements exist");
        Self(element.downcast().expect("a pipeline"))
    }

    /// `upstream ! element ! downstream`.
    pub fn around(upstream: &str, element: &gst::Element, downstream: &str) -> Self {
        let pipeline = Self::parse(&format!(
            "{upstream} ! identity name=before  identity name=after ! {downstream}"
        ));
        pipeline.0.add(element).unwrap();
        gst::Element::link_many([&pipeline.get("before"), element, &pipeline.get("after")])
            .unwrap();
        pipeline
    }

    pub fn get(&self, name: &str) -> gst::Element {
        self.0.by_name(name).expect("the element is in the pipeline")
    }

    /// Plays until the end of the stream, and panics on an error.
    pub fn play_to_end(&self) {
        // A failure to start is also on the bus, with its cause.
        let _ = self.0.set_state(gst::State::Playing);
        let endings = [gst::MessageType::Eos, gst::MessageType::Error];
        let last = self.0.bus().unwrap().timed_pop_filtered(PATIENCE, &endings);
        if let gst::MessageView::Error(error) = last.expect("the pipeline ends").view() {
            panic!("{}: {:?}", error.error(), error.debug());
        }
    }

    /// Plays until the end, and returns what went into `element` and what came out.
    pub fn observe(&self, element: &gst::Element) -> [Output; 2] {
        let logs = ["sink", "src"].map(|pad| Output::record(&element.static_pad(pad).unwrap()));
        self.play_to_end();
        logs.map(|log| log.lock().unwrap().clone())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
}
