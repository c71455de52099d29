//! The formats that can be written.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use gst::prelude::*;
use gst_audio::{AudioFormat, AudioInfo};

use crate::pipeline::make_element;
use crate::read::is_standard;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Wav,
    Flac,
    Mp3,
    #[value(alias = "oga")]
    Ogg,
    Opus,
    M4a,
    #[value(alias = "m4v")]
    Mp4,
    Mov,
    #[value(alias = "mka")]
    Mkv,
    Webm,
}

impl Format {
    /// By the extension, and WAV for standard output.
    pub fn of(path: &Path) -> Result<Self> {
        if is_standard(path) {
            return Ok(Self::Wav);
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        Self::from_str(&extension, true).ok().with_context(|| {
            let known: Vec<_> = Self::value_variants().iter().map(|f| format!(".{f}")).collect();
            format!("cannot tell what to write to {path:?}: end it in {}", known.join(", "))
                + ", or give --format"
        })
    }

    /// Whether it holds all tracks of a video, and not one track's sound.
    pub fn is_video(self) -> bool {
        matches!(self, Self::Mp4 | Self::Mov | Self::Mkv | Self::Webm)
    }

    /// The sound's encoder, and the muxer if there is one.
    pub fn element_names(self) -> &'static [&'static str] {
        match self {
            Self::Wav => &["wavenc"],
            Self::Flac => &["flacenc"],
            Self::Mp3 => &["lamemp3enc"],
            Self::Ogg => &["vorbisenc", "oggmux"],
            Self::Opus => &["opusenc", "oggmux"],
            Self::M4a | Self::Mp4 => &["avenc_aac", "mp4mux"],
            Self::Mov => &["avenc_aac", "qtmux"],
            Self::Mkv => &["opusenc", "matroskamux"],
            Self::Webm => &["opusenc", "webmmux"],
        }
    }

    pub(super) fn elements(self) -> Result<Vec<gst::Element>> {
        let names = self.element_names();
        let elements: Vec<_> =
            names.iter().map(|name| make_element(name)).collect::<Result<_>>()?;
        if self == Self::Mp3 {
            // At a constant bit rate, players get the length right with no index.
            elements[0].set_property_from_str("target", "bitrate");
            elements[0].set_property("cbr", true);
        }
        Ok(elements)
    }

    /// The sample format that keeps the depth of `original`, if the format has a choice.
    pub(super) fn sample_format(self, original: &AudioInfo) -> Option<AudioFormat> {
        match (self, original.depth()) {
            (Self::Wav | Self::Flac, ..=16) => Some(AudioFormat::S16le),
            (Self::Wav, ..=24) | (Self::Flac, _) => Some(AudioFormat::S24le),
            (Self::Wav, _) if original.is_float() => Some(AudioFormat::F32le),
            (Self::Wav, _) => Some(AudioFormat::S32le),
            _ => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no format is hidden").get_name())
    }
}
