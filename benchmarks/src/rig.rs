//! An element that runs on the caller's thread, so that the thread's time is the element's.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gst::ClockTime;
use gst::prelude::*;
use gst_audio::{AUDIO_FORMAT_F32, AudioInfo};

pub struct Rig {
    pub element: gst::Element,
    /// From NULL to PLAYING, and on through the caps, which make the engines.
    pub start_up: Duration,
    pub frames_in: u64,
    rate_hz: u32,
    inlet: gst::Pad,
    outlet: gst::Pad,
}

pub fn time_of(frames: u64, rate_hz: u32) -> ClockTime {
    ClockTime::SECOND.mul_div_floor(frames, rate_hz.into()).expect("no run lasts centuries")
}

impl Rig {
    /// `description` is one element, as in a pipeline. `receive` gets all that it gives.
    pub fn start(
        description: &str,
        rate_hz: u32,
        receive: impl Fn(&gst::BufferRef) + Send + Sync + 'static,
    ) -> Result<Self> {
        let element = gst::parse::launch(description)?;
        let inlet = gst::Pad::builder(gst::PadDirection::Src)
            .query_function(|pad, parent, query| match query.view_mut() {
                gst::QueryViewMut::Latency(latency) => {
                    latency.set(true, ClockTime::ZERO, ClockTime::NONE);
                    true
                }
                _ => gst::Pad::query_default(pad, parent, query),
            })
            .build();
        let outlet = gst::Pad::builder(gst::PadDirection::Sink)
            .chain_function(move |_, _, buffer| {
                receive(&buffer);
                Ok(gst::FlowSuccess::Ok)
            })
            .event_function(|_, _, _| true)
            .build();
        inlet.link(&element.static_pad("sink").context("it has no sink pad")?)?;
        element.static_pad("src").context("it has no source pad")?.link(&outlet)?;
        inlet.set_active(true)?;
        outlet.set_active(true)?;
        let caps = AudioInfo::builder(AUDIO_FORMAT_F32, rate_hz, 1).build()?.to_caps()?;
        let began = Instant::now();
        element.set_state(gst::State::Playing).with_context(|| format!("{description} failed"))?;
        inlet.push_event(gst::event::StreamStart::new("benchmark"));
        ensure!(inlet.push_event(gst::event::Caps::new(&caps)), "{description} refused its caps");
        inlet.push_event(gst::event::Segment::new(&gst::FormattedSegment::<ClockTime>::new()));
        Ok(Self { start_up: began.elapsed(), element, frames_in: 0, rate_hz, inlet, outlet })
    }

    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        let mut buffer = gst::Buffer::from_mut_slice(bytemuck::cast_slice(samples).to_vec());
        buffer.make_mut().set_pts(time_of(self.frames_in, self.rate_hz));
        buffer.make_mut().set_duration(time_of(samples.len() as u64, self.rate_hz));
        self.frames_in += samples.len() as u64;
        Ok(self.inlet.push(buffer).map(drop)?)
    }

    pub fn end(&self) {
        self.inlet.push_event(gst::event::Eos::new());
    }

    pub fn reported_latency(&self) -> Duration {
        let mut query = gst::query::Latency::new();
        if self.outlet.peer_query(&mut query) { query.result().1.into() } else { Duration::ZERO }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.element.set_state(gst::State::Null);
    }
}
