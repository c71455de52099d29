//! Anonymizes a file as it plays, changes the voice half-way, and prints the bus's messages.
//!
//! Usage: `cargo run --release --example control IN OUT.wav`

use std::error::Error;

use gst::prelude::*;
use gst::{ClockTime, MessageView};
use gstspeechprivacy::audit::SETTINGS_MESSAGE;

const PIPELINE: &str = "filesrc name=in ! decodebin ! audioconvert \
    ! vaeanonymize name=anonymizer voice=deep ! clocksync ! audioconvert ! wavenc ! filesink name=out";

fn play(pipeline: &gst::Pipeline, anonymizer: &gst::Element) -> Result<(), Box<dyn Error>> {
    let bus = pipeline.bus().expect("a pipeline has a bus");
    // The cause of a failure is on the bus.
    let _ = pipeline.set_state(gst::State::Playing);
    loop {
        let Some(message) = bus.timed_pop(ClockTime::from_mseconds(50)) else {
            let times = anonymizer
                .query_position::<ClockTime>()
                .zip(anonymizer.query_duration::<ClockTime>());
            if times.is_some_and(|(position, duration)| 2 * position > duration) {
                anonymizer.set_property("voice", "bright");
            }
            continue;
        };
        match message.view() {
            MessageView::Element(element) if element.has_name(SETTINGS_MESSAGE) => {
                println!("{}", element.structure().expect("it has a name"));
            }
            MessageView::Warning(warning) => eprintln!("{}", warning.error()),
            MessageView::Error(error) => return Err(error.error().to_string().into()),
            MessageView::Eos(_) => {
                println!("{}", anonymizer.property::<gst::Structure>("stats"));
                return Ok(());
            }
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, input, output] = arguments.as_slice() else { Err("usage: control IN OUT.wav")? };
    gst::init()?;
    // The plugin is linked in. Without this line, an installed one is used.
    gstspeechprivacy::plugin_register_static()?;
    let pipeline: gst::Pipeline = gst::parse::launch(PIPELINE)?.downcast().expect("a pipeline");
    let named = |name| pipeline.by_name(name).expect("it is in the pipeline");
    // Set as properties, the names of files are never read as a pipeline.
    named("in").set_property("location", input);
    named("out").set_property("location", output);
    let result = play(&pipeline, &named("anonymizer"));
    pipeline.set_state(gst::State::Null)?;
    result
}
