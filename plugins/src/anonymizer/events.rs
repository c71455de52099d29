//! Which downstream events may pass. What is not listed here could name the speaker.

use gst::prelude::*;
use gst::{EventView, glib};

/// What the element does with an event.
pub enum Treatment<'a> {
    /// It does not concern held audio.
    Forward,
    /// Held audio leaves first.
    DrainThenForward,
    /// Held audio is wiped first.
    DiscardThenForward,
    /// It takes its place among the held audio.
    Gap(&'a gst::event::Gap),
    /// Held audio leaves, and then a replacement.
    NewStream(&'a gst::event::StreamStart),
    Withhold,
}

pub fn treatment<'a>(event: &'a gst::EventRef, sinkpad: &gst::Pad) -> Treatment<'a> {
    match event.view() {
        EventView::FlushStart(_) | EventView::InstantRateChange(_) => Treatment::Forward,
        EventView::FlushStop(_) => Treatment::DiscardThenForward,
        // Some sources repeat their caps, which BaseTransform then keeps to itself.
        EventView::Caps(new) if sinkpad.current_caps().is_some_and(|old| *old == *new.caps()) => {
            Treatment::Forward
        }
        EventView::Caps(_)
        | EventView::Segment(_)
        | EventView::SegmentDone(_)
        | EventView::StreamGroupDone(_)
        | EventView::Eos(_) => Treatment::DrainThenForward,
        EventView::Gap(gap) => Treatment::Gap(gap),
        EventView::StreamStart(start) => Treatment::NewStream(start),
        _ => Treatment::Withhold,
    }
}

/// Replaces STREAM_START, whose id is a hash of the source's URI and whose stream carries tags.
#[derive(Default)]
pub struct StreamAlias {
    original: Option<String>,
    alias: String,
}

impl StreamAlias {
    /// A stream that is announced again keeps its alias, so that it is not taken for a new one.
    pub fn rebuild(&mut self, start: &gst::event::StreamStart) -> gst::Event {
        if self.original.as_deref() != Some(start.stream_id()) {
            self.original = Some(start.stream_id().to_owned());
            self.alias = glib::uuid_string_random().into();
        }
        let flags = start.stream_flags();
        let stream = start
            .stream()
            .map(|_| gst::Stream::new(Some(&self.alias), None, gst::StreamType::AUDIO, flags));
        gst::event::StreamStart::builder(&self.alias)
            .seqnum(start.seqnum())
            .flags(flags)
            .group_id_if_some(start.group_id())
            .stream_if_some(stream)
            .build()
    }
}
