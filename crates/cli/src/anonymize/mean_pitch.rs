//! `--mean-pitch`.

use anyhow::{Result, ensure};
use gst::glib;
use gst::prelude::*;
use gstspeechprivacy::anonymizer::Pcm;
use speech_privacy_dsp::pitch::MeanPitchMeter;

use crate::progress::Progress;
use crate::read::{Decoder, Input};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum MeanPitch {
    /// Follow it as the recording goes, as in a live pipeline
    Running,
    /// Measure it over the whole recording first; for a single speaker
    Whole,
}

impl MeanPitch {
    /// Tells `element` the mean, if it is not to find that by itself.
    pub fn prepare(self, element: &gst::Element, input: &Input) -> Result<()> {
        if self == Self::Running {
            return Ok(());
        }
        ensure!(
            element.property::<f64>("source-pitch") == 0.0,
            "--mean-pitch whole measures source-pitch, so leave out one of the two"
        );
        let channel_mode = element.property_value("channel-mode");
        ensure!(
            glib::EnumValue::from_value(&channel_mode)
                .is_some_and(|(_, mode)| mode.nick() == "mix"),
            "--mean-pitch whole measures one speaker, so it needs channel-mode=mix"
        );
        // A recording with nothing voiced has no mean, and needs none.
        if let Some(mean_hz) = measure(input)? {
            element.set_property("source-pitch", f64::from(mean_hz));
        }
        Ok(())
    }
}

fn measure(input: &Input) -> Result<Option<f32>> {
    let progress = Progress::new("Measuring pitch");
    let mut decoder = Decoder::open(input)?;
    let pcm = Pcm::new(&decoder.audio().decoded);
    let mut meter = MeanPitchMeter::new(pcm.rate_hz)?;
    let mut downmix = Vec::new();
    while let Some(buffer) = decoder.next_buffer()? {
        downmix.resize(buffer.size() / pcm.frame_bytes(), 0.0);
        pcm.read(&buffer.map_readable()?, 0..pcm.channels, &mut downmix);
        meter.push(&downmix);
        progress.show(decoder.share_read());
    }
    Ok(meter.mean_hz())
}
