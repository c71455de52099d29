//! A level meter on standard error, drawn only if that is a terminal.

use gst::glib;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const RANGE_DB: f64 = 60.0;

pub struct Meter(ProgressBar);

impl Meter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("Pseudo-voice {wide_bar} {msg:>7}");
        let bar = ProgressBar::new(RANGE_DB as u64).with_finish(ProgressFinish::AndClear);
        Self(bar.with_style(style.expect("the template is valid")))
    }

    /// Takes the message of a `level` element, and passes over any other.
    pub fn show(&self, message: &gst::StructureRef) {
        let peaks = message.get::<glib::ValueArray>("decay").ok();
        let Some(peak_db) = peaks.and_then(|peaks| peaks.first()?.get::<f64>().ok()) else {
            return;
        };
        self.0.set_position((peak_db + RANGE_DB) as u64);
        self.0.set_message(match peak_db > -RANGE_DB {
            true => format!("{peak_db:.0} dB"),
            false => "silent".into(),
        });
    }

    pub fn say(&self, message: &str) {
        self.0.suspend(|| eprintln!("speech-privacy: {message}"));
    }
}
