//! A negotiated stream: input goes in, and what may be pushed comes out. It touches no pad.

use gst::prelude::*;
use speech_privacy_dsp::EngineError;

use super::MadeEngine;
use super::backlog::{Backlog, Outgoing};
use super::continuity::{Continuity, Seam};
use super::pcm::Pcm;
use super::settings::ChannelMode;
use super::voices::Voices;

pub struct Processor {
    pcm: Pcm,
    voices: Voices,
    continuity: Continuity,
    backlog: Backlog,
}

impl Processor {
    pub fn new(mode: ChannelMode, pcm: Pcm, make_engine: impl Fn(usize) -> MadeEngine) -> Self {
        let mut voices = Voices::new(mode);
        voices.configure(pcm, make_engine);
        Self { pcm, voices, continuity: Continuity::new(pcm.rate_hz), backlog: Backlog::default() }
    }

    /// Changes format, keeping the engines. What was not drained and released is lost.
    pub fn reconfigure(&mut self, pcm: Pcm, make_engine: impl Fn(usize) -> MadeEngine) {
        self.discard();
        self.voices.configure(pcm, make_engine);
        self.continuity = Continuity::new(pcm.rate_hz);
        self.pcm = pcm;
    }

    pub fn pcm(&self) -> Pcm {
        self.pcm
    }

    /// The longest that a frame is held.
    pub fn hold(&self) -> Option<gst::ClockTime> {
        gst::ClockTime::SECOND.mul_div_ceil(self.voices.hold() as u64, self.pcm.rate_hz.into())
    }

    pub fn take_buffer(&mut self, buffer: &gst::BufferRef) {
        let frames = buffer.size() / self.pcm.frame_bytes();
        if frames * self.pcm.frame_bytes() != buffer.size() {
            let cause = "a buffer ends in the middle of a frame; put rawaudioparse before this";
            self.voices.fail(EngineError::Failed(cause.into()));
        }
        // BaseTransform's own `is_discont` stays set until it pushes a buffer itself.
        let discont = buffer.flags().contains(gst::BufferFlags::DISCONT);
        let (seam, start) = self.continuity.buffer(buffer.pts(), discont, frames);
        self.cross(seam);
        self.backlog.add_audio(start, frames);
        if buffer.flags().contains(gst::BufferFlags::GAP) || frames == 0 {
            return self.voices.feed_silence(frames);
        }
        match buffer.map_readable() {
            Ok(bytes) => self.voices.feed(self.pcm, &bytes),
            Err(_) => {
                self.voices.fail(EngineError::Failed("a buffer cannot be read".into()));
                self.voices.feed_silence(frames);
            }
        }
    }

    pub fn take_gap(&mut self, gap: &gst::event::Gap) {
        let (start, duration) = gap.get();
        let seam = self.continuity.gap(duration.and_then(|duration| start.checked_add(duration)));
        self.backlog.add_event(gap.event().to_owned());
        self.cross(seam);
    }

    /// Ends this stretch of audio, so that all of it can be released.
    pub fn drain(&mut self) {
        self.voices.drain();
        self.continuity.reset();
    }

    /// Forgets and wipes all audio.
    pub fn discard(&mut self) {
        self.voices.discard();
        self.backlog.clear();
        self.continuity.reset();
    }

    pub fn release(&mut self) -> Vec<Outgoing> {
        self.backlog.release(&mut self.voices, self.pcm)
    }

    /// The cause of a failure, once. From then on, only silence is released.
    pub fn take_failure(&mut self) -> Option<EngineError> {
        self.voices.take_failure()
    }

    fn cross(&mut self, seam: Seam) {
        match seam {
            Seam::None => {}
            Seam::Hole(frames) => {
                self.backlog.add_hole(frames);
                self.voices.feed_silence(frames);
            }
            Seam::Break => self.voices.drain(),
        }
    }
}
