//! Real speech, from Debian's pocketsphinx-testdata and codec2-examples, and eSpeak NG's.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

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
        load(Path::new(self.path()), rate_hz)
    }
}

fn load(path: &Path, rate_hz: u32) -> Vec<f32> {
    let pipeline = Pipeline::parse(&format!(
        "filesrc name=file ! wavparse ! audioconvert ! audio/x-raw,format={AUDIO_FORMAT_F32} \
             ! audioresample ! audio/x-raw,rate={rate_hz},channels=1 ! identity name=tap ! fakesink"
    ));
    pipeline.get("file").set_property("location", path);
    let [samples, _] = pipeline.observe(&pipeline.get("tap"));
    samples.samples()
}

/// At 16 kHz: each of `parts` with half a second of silence after it, and the frames of its speech.
pub fn synthetic(parts: &[&str]) -> (Vec<f32>, Vec<Range<usize>>) {
    crate::init();
    let (file, mut all, mut places) =
        (tempfile::NamedTempFile::new().unwrap(), Vec::new(), Vec::new());
    for part in parts {
        // A part may name its voice, as in "de: Guten Tag".
        let (voice, text) = part.split_once(": ").unwrap_or(("en-us", part));
        let options = ["-v", voice, "-s", "150", "-z", text, "-w"];
        assert!(
            Command::new("espeak-ng").args(options).arg(file.path()).status().unwrap().success()
        );
        let start = all.len();
        all.extend(load(file.path(), 16_000).into_iter().map(|sample| sample / 2.0));
        places.push(start..all.len());
        all.resize(all.len() + 8000, 0.0);
    }
    (all, places)
}

/// A sentence whose second part is a card number.
pub const CARD: [&str; 3] = [
    "Good morning. The number on my card is",
    "four one nine two, seven three eight five.",
    "Thank you very much for your help.",
];
