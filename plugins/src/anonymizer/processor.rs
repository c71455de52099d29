//! A negotiated stream: input goes in, and what may be pushed comes out. It touches no pad.

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_audio::AudioInfo;
use speech_privacy_anonymizer::{Anonymizer, Error, Session};

use super::backlog::{Backlog, Outgoing};
use super::continuity::{Continuity, Seam};
use super::pcm::Pcm;
use crate::lock;

/// The time, in nanoseconds, of the first frame that the engines got since their last break.
pub type Origin = Arc<Mutex<Option<i64>>>;

pub struct Processor {
    pub pcm: Pcm,
    continuity: Continuity,
    backlog: Backlog,
    origin: Origin,
    /// Frames since the last break.
    fed: u64,
}

impl Processor {
    /// It keeps the engines of an `earlier` one. What that had not released is lost.
    pub fn new(
        session: Arc<Session>,
        earlier: Option<Self>,
        info: &AudioInfo,
        origin: Origin,
    ) -> Result<Self, Error> {
        let (rate_hz, channels) = (info.rate(), info.channels() as usize);
        let anonymizer = match earlier.map(|earlier| earlier.pcm.anonymizer) {
            Some(mut kept) => kept.set_format(rate_hz, channels).map(|()| kept),
            None => Anonymizer::with_session(session, rate_hz, channels),
        }?;
        let pcm = Pcm { anonymizer, info: info.clone() };
        let (continuity, backlog) = (Continuity::new(rate_hz), Backlog::default());
        Ok(Self { pcm, continuity, backlog, origin, fed: 0 })
    }

    /// The longest that a frame is held.
    pub fn hold(&self) -> Option<gst::ClockTime> {
        let frames = self.pcm.anonymizer.delay() as u64;
        gst::ClockTime::SECOND.mul_div_ceil(frames, self.pcm.info.rate().into())
    }

    pub fn take_buffer(&mut self, buffer: &gst::BufferRef) -> Result<(), Error> {
        let frames = buffer.size() / self.pcm.frame_bytes();
        if frames * self.pcm.frame_bytes() != buffer.size() {
            let cause = "a buffer ends in the middle of a frame; put rawaudioparse before this";
            self.pcm.anonymizer.fail(cause);
        }
        // BaseTransform's own `is_discont` stays set until it pushes a buffer itself.
        let discont = buffer.flags().contains(gst::BufferFlags::DISCONT);
        let (seam, start) = self.continuity.buffer(buffer.pts(), discont, frames);
        self.cross(seam)?;
        let elapsed = (self.fed as f64 * 1e9 / f64::from(self.pcm.info.rate())) as i64;
        *lock(&self.origin) =
            start.time().map(|time| (time.nseconds() as i64).saturating_sub(elapsed));
        self.fed += frames as u64;
        self.backlog.add_audio(start, frames);
        if buffer.flags().contains(gst::BufferFlags::GAP) || frames == 0 {
            return self.pcm.feed_silence(frames);
        }
        match buffer.map_readable() {
            Ok(bytes) => self.pcm.feed(&bytes),
            Err(_) => {
                self.pcm.anonymizer.fail("a buffer cannot be read");
                self.pcm.feed_silence(frames)
            }
        }
    }

    pub fn take_gap(&mut self, gap: &gst::event::Gap) -> Result<(), Error> {
        let (start, duration) = gap.get();
        let seam = self.continuity.gap(duration.and_then(|duration| start.checked_add(duration)));
        self.backlog.add_event(gap.event().to_owned());
        self.cross(seam)
    }

    /// Ends this stretch of audio, so that all of it can be released.
    pub fn drain(&mut self) -> Result<(), Error> {
        self.continuity.reset();
        self.cross(Seam::Break)
    }

    /// Forgets and wipes all audio.
    pub fn discard(&mut self) -> Result<(), Error> {
        self.pcm.anonymizer.reset();
        self.backlog.clear();
        self.fed = 0;
        self.continuity.reset();
        Ok(())
    }

    pub fn release(&mut self) -> Result<Vec<Outgoing>, Error> {
        // Not every call that can fail says so, and there may be nothing to take.
        self.pcm.feed(&[])?;
        self.backlog.release(&mut self.pcm)
    }

    fn cross(&mut self, seam: Seam) -> Result<(), Error> {
        match seam {
            Seam::None => Ok(()),
            Seam::Hole(frames) => {
                self.backlog.add_hole(frames);
                self.fed += frames as u64;
                self.pcm.feed_silence(frames)
            }
            Seam::Break => {
                self.fed = 0;
                self.pcm.anonymizer.drain::<f32>(&mut []).map(drop)
            }
        }
    }
}
