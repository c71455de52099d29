//! The pipeline that anonymizes and encodes. Nothing but samples and their layout enters it.

use std::os::fd::AsRawFd;

use anyhow::{Context, Error, Result, anyhow, ensure};
use gst::prelude::*;
use gst::{MessageType, MessageView};
use gst_audio::AudioCapsBuilder;

use super::{Draft, Format};
use crate::pipeline::{Pipeline, explain, make_element};
use crate::read::Audio;

/// The rate at which Opus works, whatever it is given.
const OPUS_RATE_HZ: i32 = 48_000;

pub struct Encoder<'a> {
    pipeline: Pipeline,
    /// Pushing on a pad of our own gives back each failure at once, where `appsrc` would block.
    feed: gst::Pad,
    format: Format,
    draft: &'a Draft,
}

impl<'a> Encoder<'a> {
    pub fn start(
        anonymizer: &gst::Element,
        audio: &Audio,
        format: Format,
        draft: &'a Draft,
    ) -> Result<Self> {
        let feed = gst::Pad::new(gst::PadDirection::Src);
        let encoder = Self { pipeline: Pipeline::default(), feed, format, draft };
        encoder.assemble(anonymizer, audio).with_context(|| draft.failure())?;
        Ok(encoder)
    }

    pub fn push(&self, buffer: gst::Buffer) -> Result<()> {
        let pushed = self.feed.push(buffer).map_err(|flow| self.cause_of(flow));
        pushed.map(drop).with_context(|| self.draft.failure())
    }

    pub fn finish(self) -> Result<()> {
        self.end_stream().with_context(|| self.draft.failure())
    }

    fn assemble(&self, anonymizer: &gst::Element, audio: &Audio) -> Result<()> {
        let coders = self.format.elements()?;
        let wanted = self.caps_for(&coders[0], audio)?;
        // Channels keep their order, under whatever names the encoder has for them.
        let mut caps = audio.decoded.to_caps()?;
        if let Ok(mask) =
            wanted.structure(0).expect("not empty").get::<gst::Bitmask>("channel-mask")
        {
            caps.make_mut().set("channel-mask", mask);
        }

        let convert = make_element("audioconvert")?;
        convert.set_property_from_str("dithering", "none");
        let filter = make_element("capsfilter")?;
        filter.set_property("caps", wanted);
        let sink = make_element("fdsink")?;
        sink.set_property("fd", self.draft.file().as_raw_fd());
        sink.set_property("sync", false);
        sink.set_property("async", false);
        let before = vec![anonymizer.clone(), make_element("audioresample")?, convert, filter];
        self.pipeline.add_chain(&[before, coders, vec![sink]].concat())?;

        self.feed.set_active(true)?;
        self.feed.link(&anonymizer.static_pad("sink").expect("a filter has a sink pad"))?;
        self.pipeline.set_state(gst::State::Playing).map_err(|error| self.cause_of(error))?;
        // These events are sticky, so a refusal comes back with the first buffer.
        self.feed.push_event(gst::event::StreamStart::new("recording"));
        self.feed.push_event(gst::event::Caps::new(&caps));
        self.feed
            .push_event(gst::event::Segment::new(&gst::FormattedSegment::<gst::ClockTime>::new()));
        Ok(())
    }

    /// What `coder` must be given so that rate, channels and depth are kept.
    fn caps_for(&self, coder: &gst::Element, audio: &Audio) -> Result<gst::Caps> {
        let (rate_hz, channels) = (audio.decoded.rate() as i32, audio.decoded.channels() as i32);
        let pad = coder.static_pad("sink").expect("an encoder has a sink pad");
        let accepted_at = |rate_hz| {
            let layout = AudioCapsBuilder::new_interleaved().rate(rate_hz).channels(channels);
            let caps = layout.format_if_some(self.format.sample_format(&audio.original)).build();
            Some(pad.pad_template_caps().intersect(&caps)).filter(|caps| !caps.is_empty())
        };
        let resampled = || accepted_at(OPUS_RATE_HZ).filter(|_| self.format == Format::Opus);
        accepted_at(rate_hz).or_else(resampled).with_context(|| {
            let plural = if channels == 1 { "" } else { "s" };
            let format = self.format;
            format!("{format} cannot hold {channels} channel{plural} at {rate_hz} Hz; flac can")
        })
    }

    fn end_stream(&self) -> Result<()> {
        self.feed.push_event(gst::event::Eos::new());
        let endings = [MessageType::Eos, MessageType::Error];
        let last = self.pipeline.messages().timed_pop_filtered(gst::ClockTime::NONE, &endings);
        if let Some(MessageView::Error(error)) = last.as_ref().map(|message| message.view()) {
            return Err(diagnose(error));
        }
        let fits = self.draft.file().metadata()?.len() <= u64::from(u32::MAX);
        ensure!(fits || self.format != Format::Wav, "wav cannot hold more than 4 GiB; flac can");
        Ok(())
    }

    fn cause_of(&self, symptom: impl Into<Error>) -> Error {
        let posted = self.pipeline.messages().pop_filtered(&[MessageType::Error]);
        match posted.as_ref().map(|message| message.view()) {
            Some(MessageView::Error(error)) => diagnose(error),
            _ => symptom.into(),
        }
    }
}

fn diagnose(message: &gst::message::Error) -> Error {
    if message.error().matches(gst::ResourceError::NoSpaceLeft) {
        anyhow!("No space left on device")
    } else {
        explain(message)
    }
}
