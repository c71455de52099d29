//! `speech-privacy anonymize`.

mod mean_pitch;

use std::path::PathBuf;

use anyhow::Result;

use self::mean_pitch::MeanPitch;
use crate::method::Method;
use crate::progress::Progress;
use crate::property::Assignment;
use crate::read::{Decoder, Input};
use crate::write::{Draft, Encoder, Format};

#[derive(clap::Args)]
pub struct Arguments {
    /// A recording in any format that GStreamer decodes, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The file to write, or - for standard output
    #[arg(value_name = "OUT")]
    output: PathBuf,

    /// How to change the voice
    #[arg(long, value_enum, default_value_t = Method::Pitch)]
    method: Method,

    /// Set a property of the method's element, such as target-pitch=200; may be repeated
    #[arg(long = "set", value_name = "PROPERTY=VALUE")]
    assignments: Vec<Assignment>,

    /// What to write [default: by OUT's extension, or wav on standard output]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// Where the pitch method gets the speaker's mean pitch
    #[arg(long, value_enum, value_name = "MODE", default_value_t = MeanPitch::Running)]
    mean_pitch: MeanPitch,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let element = arguments.method.element(&arguments.assignments)?;
    let format = arguments.format.map_or_else(|| Format::of(&arguments.output), Ok)?;
    // A bad destination is found before a pipe, which cannot be read twice, is used up.
    let draft = Draft::start(&arguments.output)?;
    let input = Input::open(&arguments.input)?;
    draft.ensure_spares(input.origin())?;
    arguments.mean_pitch.prepare(&element, &input)?;

    let progress = Progress::new("Anonymizing");
    let mut decoder = Decoder::open(&input)?;
    let encoder = Encoder::start(&element, decoder.audio(), format, &draft)?;
    while let Some(buffer) = decoder.next_buffer()? {
        encoder.push(buffer)?;
        progress.show(decoder.share_read());
    }
    encoder.finish()?;
    drop(progress);
    draft.publish()
}
