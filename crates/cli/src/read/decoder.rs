//! A recording as one unbroken run of frames, checked against the length in its header.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use gst::ClockTime;
use gst::prelude::*;
use gst_audio::AudioInfo;
use gstspeechprivacy::anonymizer::{CHANNELS, RATES_HZ};

use super::Input;
use super::demux::Demux;
use super::header::{Length, declared_length};

/// A smaller jump in timestamps is a container's rounding, and a larger one is a pause.
const SHORTEST_PAUSE: ClockTime = ClockTime::from_mseconds(100);

pub struct Audio {
    /// The layout of the buffers: interleaved S16 or F32.
    pub decoded: AudioInfo,
    /// The same before conversion, which has the recording's own depth.
    pub original: AudioInfo,
}

pub struct Decoder<'a> {
    input: &'a Input,
    demux: Demux,
    audio: Audio,
    caps: gst::Caps,
    duration: Option<ClockTime>,
    start: Option<ClockTime>,
    /// Pulled, and waiting for the pause before it to pass.
    waiting: Option<gst::Sample>,
    /// Frames from the codec, and frames given out.
    decoded: u64,
    given: u64,
    declared: u64,
    padding: [Range<u64>; 2],
}

impl<'a> Decoder<'a> {
    pub fn open(input: &'a Input) -> Result<Self> {
        Self::start(input).with_context(|| format!("cannot read {}", input.name()))
    }

    pub fn audio(&self) -> &Audio {
        &self.audio
    }

    /// The next frames, in a buffer with nothing but their timestamp, or `None` at the end.
    pub fn next_buffer(&mut self) -> Result<Option<gst::Buffer>> {
        let next = self.next_bytes().with_context(|| format!("cannot read {}", self.input.name()));
        Ok(next?.map(|bytes| {
            let frames = bytes.len() as u64 / u64::from(self.audio.decoded.bpf());
            let mut buffer = gst::Buffer::from_mut_slice(bytes);
            buffer.make_mut().set_pts(self.time_of(self.given));
            self.given += frames;
            buffer
        }))
    }

    /// From 0 to about 1, and 0 if the length is unknown.
    pub fn share_read(&self) -> f64 {
        let duration = self.duration.or_else(|| self.demux.duration());
        duration.map_or(0.0, |whole| self.time_of(self.given).seconds_f64() / whole.seconds_f64())
    }

    fn start(input: &'a Input) -> Result<Self> {
        let length = declared_length(input.file());
        if let Some(Length::Bytes(declared)) = length {
            let size = input.file().metadata()?.len();
            ensure!(size >= declared, "it is truncated: {size} of {declared} bytes are there");
        }
        let mut demux = Demux::start(input.file())?;
        let first = demux.pull()?.context("it holds no samples")?;
        let caps = first.caps_owned().context("its format is unknown")?;
        let decoded = AudioInfo::from_caps(&caps)?;
        check_limits(&decoded)?;
        let original = demux.original().unwrap_or_else(|| decoded.clone());
        let mut decoder = Self {
            input,
            duration: demux.duration(),
            demux,
            audio: Audio { decoded, original },
            caps,
            start: running_time(&first),
            waiting: Some(first),
            decoded: 0,
            given: 0,
            declared: 0,
            padding: [0..0, 0..0],
        };
        decoder.expect(length);
        Ok(decoder)
    }

    fn expect(&mut self, length: Option<Length>) {
        match length {
            Some(Length::Frames(frames)) => self.declared = frames,
            Some(Length::Padded { coded, recorded }) => {
                self.declared = recorded.end - recorded.start;
                // GStreamer trims what LAME wrote, and then reports less, but not what FFmpeg did.
                // Before 1.22 it also decodes the header's packet, so the padding lies elsewhere.
                let untrimmed = self.duration >= Some(self.time_of(coded.saturating_sub(1)));
                if untrimmed && gst::version() >= (1, 22, 0, 0) {
                    self.padding = [0..recorded.start, recorded.end..coded];
                }
            }
            Some(Length::Bytes(_)) | None => {}
        }
    }

    fn next_bytes(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(sample) =
            self.waiting.take().map_or_else(|| self.demux.pull(), |s| Ok(Some(s)))?
        else {
            let (found, declared) = (self.decoded, self.declared);
            ensure!(
                found >= declared,
                "it is truncated or damaged: {found} of {declared} samples are there"
            );
            return Ok(None);
        };
        let frame_bytes = self.audio.decoded.bpf() as usize;
        if let Some(frames) = self.pause_before(&sample) {
            self.waiting = Some(sample);
            return Ok(Some(vec![0; frames * frame_bytes]));
        }
        ensure!(
            sample.caps() == Some(&self.caps),
            "its rate or channels change part of the way in"
        );
        let bytes = sample.buffer().context("a decoder gave no samples")?.map_readable()?;
        let span = self.decoded..self.decoded + (bytes.len() / frame_bytes) as u64;
        let place = |frame: u64| (frame.clamp(span.start, span.end) - span.start) as usize;
        let mut kept = bytes[..place(span.end) * frame_bytes].to_vec();
        for padding in self.padding.iter().rev() {
            kept.drain(place(padding.start) * frame_bytes..place(padding.end) * frame_bytes);
        }
        self.decoded = span.end;
        Ok(Some(kept))
    }

    /// Call recorders store nothing for a pause. It comes back as silence, a second at a time.
    fn pause_before(&self, sample: &gst::Sample) -> Option<usize> {
        let due = self.start? + self.time_of(self.given.max(self.decoded));
        let pause = running_time(sample)?.checked_sub(due).filter(|&time| time > SHORTEST_PAUSE)?;
        // The last piece is never so short that it would pass for rounding.
        let piece = if pause > 2 * ClockTime::SECOND { ClockTime::SECOND } else { pause };
        Some((piece.seconds_f64() * f64::from(self.audio.decoded.rate())).round() as usize)
    }

    fn time_of(&self, frames: u64) -> ClockTime {
        let rate_hz = self.audio.decoded.rate().into();
        ClockTime::SECOND.mul_div_floor(frames, rate_hz).unwrap_or(ClockTime::MAX)
    }
}

fn running_time(sample: &gst::Sample) -> Option<ClockTime> {
    sample.segment()?.downcast_ref::<ClockTime>()?.to_running_time(sample.buffer()?.pts()?)
}

fn check_limits(audio: &AudioInfo) -> Result<()> {
    let (rate_hz, channels) = (audio.rate() as i32, audio.channels() as i32);
    let (lowest, highest) = RATES_HZ.into_inner();
    ensure!(
        RATES_HZ.contains(&rate_hz),
        "its rate is {rate_hz} Hz, and must be from {lowest} to {highest} Hz"
    );
    ensure!(
        CHANNELS.contains(&channels),
        "it has {channels} channels, and may have at most {}",
        CHANNELS.end()
    );
    Ok(())
}
