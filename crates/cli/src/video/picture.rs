//! Which part of an MP4 file's picture is shown, and when.
//!
//! A video that was cut without encoding starts with hidden frames, which later ones are built from.
//! GStreamer's muxer would drop them. So it is given all frames, and the edit is written afterwards.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use gst::{ClockTime, EventView, FormattedSegment, PadProbeData, PadProbeReturn, PadProbeType};

use crate::containers::mp4::Edit;

#[derive(Default)]
pub struct Picture {
    segment: Option<FormattedSegment<ClockTime>>,
    /// When the first frame is decoded, and when it is shown.
    first: Option<(ClockTime, ClockTime)>,
    is_in_pieces: bool,
}

impl Picture {
    /// Follows what leaves a demuxer's `pad`.
    pub fn watch(pad: &gst::Pad) -> Arc<Mutex<Self>> {
        let picture = Arc::new(Mutex::new(Self::default()));
        let watched = Arc::clone(&picture);
        pad.add_probe(PadProbeType::BUFFER | PadProbeType::EVENT_DOWNSTREAM, move |_, info| {
            let mut picture = watched.lock().unwrap_or_else(PoisonError::into_inner);
            match &mut info.data {
                Some(PadProbeData::Buffer(buffer)) => {
                    picture.first = picture.first.or(buffer.dts_or_pts().zip(buffer.pts()));
                }
                Some(PadProbeData::Event(event)) => match event.view() {
                    EventView::Gap(_) => return PadProbeReturn::Handled,
                    EventView::Segment(given) => {
                        let segment = given.segment().downcast_ref().cloned();
                        picture.is_in_pieces |=
                            picture.first.is_some() && segment != picture.segment;
                        picture.segment = segment;
                        *event = gst::event::Segment::new(&FormattedSegment::<ClockTime>::new());
                    }
                    _ => {}
                },
                _ => {}
            }
            PadProbeReturn::Ok
        });
        picture
    }

    pub fn edit(picture: &Mutex<Self>) -> Result<Edit> {
        let picture = picture.lock().unwrap_or_else(PoisonError::into_inner);
        ensure!(
            !picture.is_in_pieces,
            "the picture is edited from several pieces; export it anew first"
        );
        let (segment, (decoded, shown)) =
            picture.segment.as_ref().zip(picture.first).context("a picture is empty")?;
        let start = segment.start().unwrap_or_default().max(shown).max(decoded);
        Ok(Edit {
            delay: segment.to_running_time(start).unwrap_or_default(),
            skip: start - decoded,
            length: segment.stop().map(|stop| stop.saturating_sub(start)),
        })
    }
}
