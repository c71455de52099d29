//! Which downstream events may pass. What is not listed here could name the speaker.

use gst::EventView;
use gst::prelude::*;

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
