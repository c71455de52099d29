//! Real speech, from Debian's pocketsphinx-testdata and codec2-examples.

use std::path::Path;

use gst::prelude::*;
use gst_audio::AUDIO_FORMAT_F32;

use crate::pipeline::Pipeline;

/// A mono 16-bit WAV file.
#[derive(Debug, Clone, Copy)]
pub struct Clip {
    path: &'static str,
    /// As recorded. At a higher rate, the band above half of this is empty.
    pub rate_hz: u32,
}

/// 7.1 s of an audiobook.
pub const AUDIOBOOK: Clip = Clip {
    path: "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav",
    rate_hz: 16_000,
};
/// 3.5 s of the names of playing cards.
pub const CARDS: Clip =
    Clip { path: "/usr/share/pocketsphinx/test/data/cards/005.wav", rate_hz: 16_000 };
/// 10.8 s of test sentences.
pub const SENTENCES: Clip =
    Clip { path: "/usr/share/codec2/raw/speech_orig_16k.wav", rate_hz: 16_000 };
/// 3 s of a man.
pub const NARROWBAND_MAN: Clip = Clip { path: "/usr/share/codec2/wav/hts1a.wav", rate_hz: 8000 };
/// 3 s of a woman.
pub const NARROWBAND_WOMAN: Clip = Clip { path: "/usr/share/codec2/wav/hts2a.wav", rate_hz: 8000 };

pub const CLIPS: [Clip; 5] = [AUDIOBOOK, CARDS, SENTENCES, NARROWBAND_MAN, NARROWBAND_WOMAN];

impl Clip {
    pub fn path(&self) -> &'static str {
        assert!(
            Path::new(self.path).exists(),
            "{} is missing; scripts/test installs it",
            self.path
        );
        self.path
    }

    /// The samples, resampled if `rate_hz` is not the recording's.
    pub fn load(&self, rate_hz: u32) -> Vec<f32> {
        let pipeline = Pipeline::parse(&format!(
            "filesrc name=file ! wavparse ! audioconvert ! audio/x-raw,format={AUDIO_FORMAT_F32} \
             ! audioresample ! audio/x-raw,rate={rate_hz},channels=1 ! identity name=tap ! fakesink"
        ));
        pipeline.get("file").set_property("location", self.path());
        let [samples, _] = pipeline.observe(&pipeline.get("tap"));
        samples.samples()
    }
}
