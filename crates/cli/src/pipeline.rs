//! What reading and writing share of GStreamer.

use std::ops::Deref;

use anyhow::{Context, Result, anyhow};
use gst::prelude::*;

pub fn make_element(name: &str) -> Result<gst::Element> {
    let element = gst::ElementFactory::make(name).build().ok();
    element.with_context(|| format!("GStreamer's {name} element is not installed"))
}

/// A pipeline that stops when it is dropped.
#[derive(Default)]
pub struct Pipeline(gst::Pipeline);

impl Pipeline {
    /// Adds `elements`, and links each to the next.
    pub fn add_chain(&self, elements: &[gst::Element]) -> Result<()> {
        self.add_many(elements)?;
        Ok(gst::Element::link_many(elements)?)
    }

    pub fn messages(&self) -> gst::Bus {
        self.bus().expect("a pipeline has a bus")
    }
}

impl Deref for Pipeline {
    type Target = gst::Pipeline;

    fn deref(&self) -> &gst::Pipeline {
        &self.0
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let _ = self.set_state(gst::State::Null);
    }
}

/// An element's error on one line. The cause is often only in the debug text, after its origin.
pub fn explain(message: &gst::message::Error) -> anyhow::Error {
    let summary = message.error().message().lines().collect::<Vec<_>>().join(" ");
    let summary = summary.trim_end_matches('.');
    match message.debug().as_ref().and_then(|debug| debug.lines().nth(1)) {
        Some(cause) if !cause.is_empty() => anyhow!("{summary} ({cause})"),
        _ => anyhow!("{summary}"),
    }
}
