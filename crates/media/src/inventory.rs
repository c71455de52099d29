//! What a file holds besides sound: tags, chapters and other streams.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::{EventView, PadProbeReturn, PadProbeType};

use crate::containers::{Window, extra_chunks, mp4};
use crate::files::Input;
use crate::pipeline::{Pipeline, make_element, make_with, pad_of};

/// Tags that describe the coding, and that muxers and parsers add by themselves.
const TECHNICAL: [&str; 16] = [
    "audio-codec",
    "bitrate",
    "channel-mode",
    "container-format",
    "container-specific-track-id",
    "duration",
    "encoder",
    "encoder-version",
    "has-crc",
    "image-orientation",
    "language-code",
    "maximum-bitrate",
    "minimum-bitrate",
    "nominal-bitrate",
    "serial",
    "video-codec",
];

/// Names only: a tag's value may be what should not be shown.
#[derive(Clone, Default)]
pub struct Inventory {
    pub tags: BTreeSet<String>,
    pub has_picture: bool,
    /// The media types of streams that are neither sound nor picture, such as subtitles.
    pub other_streams: Vec<String>,
}

impl Inventory {
    pub fn of(input: &Input) -> Result<Self> {
        Self::take(input).with_context(|| input.failure())
    }

    fn take(input: &Input) -> Result<Self> {
        let (bytes, pipeline) = (Window::whole(input.file())?, Pipeline::default());
        let tags = &extra_chunks(&bytes) | &mp4::extra_boxes(&bytes)?;
        let all = Arc::new(Mutex::new(Self { tags, ..Self::default() }));
        let (parser, bin, found) =
            (make_element("parsebin")?, pipeline.downgrade(), Arc::clone(&all));
        let sink = || make_with("fakesink", &[("async", "false")]);
        sink()?;
        parser.connect_pad_added(move |_, pad| {
            let found = Arc::clone(&found);
            let note = move |event: &gst::Event| {
                found.lock().unwrap_or_else(PoisonError::into_inner).note(event)
            };
            pad.add_probe(PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
                info.event().map(&note);
                PadProbeReturn::Ok
            });
            // A pad that cannot be linked ends the run with an error.
            if let (Ok(sink), Some(bin)) = (sink(), bin.upgrade()) {
                let _ = bin.add(&sink).and_then(|()| sink.sync_state_with_parent());
                let _ = pad.link(&pad_of(&sink, "sink"));
            }
        });
        // `aiffparse` now and then hangs when it pulls, and has no more to say than the chunks.
        if bytes.at(0) != Some(*b"FORM") {
            pipeline.add_chain(&[bytes.source()?, parser])?;
            pipeline.run_to_end()?;
        }
        Ok(all.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    fn note(&mut self, event: &gst::Event) {
        match event.view() {
            EventView::Tag(given) => {
                let names = given.tag().iter().map(|(name, _)| name.to_string());
                self.tags.extend(names.filter(|name| !TECHNICAL.contains(&name.as_str())));
            }
            EventView::Toc(_) => drop(self.tags.insert("chapters".into())),
            EventView::Caps(given) => {
                let kind = given.caps().structure(0).map_or("unknown", |media| media.name());
                match kind.split('/').next() {
                    Some("audio") => {}
                    Some("video" | "image") => self.has_picture = true,
                    _ => self.other_streams.push(kind.into()),
                }
            }
            _ => {}
        }
    }
}
