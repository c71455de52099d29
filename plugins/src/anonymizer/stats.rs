//! What the element reports of its work. Nothing here describes the speech.

use std::time::Duration;

#[derive(Debug, Clone, Copy, Default)]
pub struct Stats {
    /// The worst-case hold, once caps are known.
    pub hold: Option<gst::ClockTime>,
    pub frames_out: u64,
    pub failed: bool,
    frames_in: u64,
    audio_s: f64,
    busy: Duration,
    slowest_buffer: Duration,
}

impl Stats {
    pub fn count_buffer(&mut self, frames: usize, rate_hz: u32, took: Duration) {
        self.frames_in += frames as u64;
        self.audio_s += frames as f64 / f64::from(rate_hz);
        self.busy += took;
        self.slowest_buffer = self.slowest_buffer.max(took);
    }

    pub fn to_structure(self, delay: gst::ClockTime) -> gst::Structure {
        let real_time_factor =
            if self.audio_s > 0.0 { self.busy.as_secs_f64() / self.audio_s } else { 0.0 };
        gst::Structure::builder("application/x-speech-anonymizer-stats")
            .field("frames-in", self.frames_in)
            .field("frames-out", self.frames_out)
            .field("delay", delay)
            .field("real-time-factor", real_time_factor)
            .field("slowest-buffer", self.slowest_buffer.as_nanos() as u64)
            .field("failed", self.failed)
            .build()
    }
}
