//! An element with no pipeline around it: frames go in, and frames come back.

use std::sync::mpsc::{Receiver, channel};

use anyhow::{Error, Result};
use gst::prelude::*;
use gst_audio::AudioInfo;

use crate::pipeline::{Feed, posted_error};

/// An element that has started, and stops when this is dropped.
pub struct Running {
    pub element: gst::Element,
    bus: gst::Bus,
}

impl Running {
    pub fn start(element: gst::Element) -> Result<Self> {
        let running = Self { element, bus: gst::Bus::new() };
        running.element.set_bus(Some(&running.bus));
        running.element.set_state(gst::State::Playing).map_err(|error| running.cause_of(error))?;
        Ok(running)
    }

    pub fn print_warnings(&self) {
        for message in self.bus.iter() {
            if let gst::MessageView::Warning(warning) = message.view() {
                eprintln!("speech-privacy: {}", warning.error());
            }
        }
    }

    pub fn stats(&self) -> gst::Structure {
        self.element.property("stats")
    }

    fn cause_of(&self, symptom: impl Into<Error>) -> Error {
        posted_error(&self.bus).unwrap_or_else(|| symptom.into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.element.set_state(gst::State::Null);
        // Unread messages hold the element, which holds the bus and its two descriptors.
        self.element.set_bus(None);
    }
}

pub struct Stage {
    pub running: Running,
    feed: Feed,
    _outlet: gst::Pad,
    output: Receiver<gst::Buffer>,
}

impl Stage {
    pub fn start(element: gst::Element, layout: &AudioInfo) -> Result<Self> {
        let (sender, output) = channel();
        let outlet = gst::Pad::builder(gst::PadDirection::Sink)
            .chain_function(move |_, _, buffer| {
                sender
                    .send(buffer)
                    .map(|()| gst::FlowSuccess::Ok)
                    .map_err(|_| gst::FlowError::Flushing)
            })
            .event_function(|_, _, _| true)
            .build();
        outlet.set_active(true)?;
        element.static_pad("src").expect("a filter has a source pad").link(&outlet)?;
        let running = Running::start(element)?;
        let feed = Feed::start(&running.element, layout, &layout.to_caps()?)?;
        Ok(Self { running, feed, _outlet: outlet, output })
    }

    /// Gives the output that `frames` complete.
    pub fn push(&mut self, frames: Vec<u8>) -> Result<Vec<u8>> {
        self.feed.push(frames).map_err(|flow| self.running.cause_of(flow))?;
        self.collect()
    }

    /// Gives all that is held. What comes next is a new stretch of the same speaker.
    pub fn drain(&mut self) -> Result<Vec<u8>> {
        self.feed.start_segment();
        self.collect()
    }

    fn collect(&self) -> Result<Vec<u8>> {
        posted_error(&self.running.bus).map_or(Ok(()), Err)?;
        let mut frames = Vec::new();
        for buffer in self.output.try_iter() {
            frames.extend_from_slice(&buffer.map_readable()?);
        }
        Ok(frames)
    }
}
