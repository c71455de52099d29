//! A live pipeline that is held up once.

use std::sync::mpsc::channel;
use std::time::Duration;

use anyhow::{Context, Result};
use gst::ClockTime;
use gst::prelude::*;

use crate::usage::quantile;

const ELEMENTS: [&str; 3] = ["pitchstandardize", "vaeanonymize", "gananonymize"];
const STALL: Duration = Duration::from_millis(500);
const STALL_AT: ClockTime = ClockTime::from_seconds(3);

pub fn run() -> Result<()> {
    println!("| Element | Delay before (ms) | Longest | Delay after |\n|---|---|---|---|");
    for element in ELEMENTS {
        let delays = delays(element)?;
        let of = |from, to, share| {
            let part = ClockTime::from_seconds(from)..ClockTime::from_seconds(to);
            quantile(delays.iter().filter(|(at, _)| part.contains(at)).map(|one| one.1), share)
        };
        let (before, longest, after) = (of(1, 2, 0.5), of(2, 4, 1.0), of(4, 5, 0.5));
        println!("| `{element}` | {before:.0} | {longest:.0} | {after:.0} |");
    }
    Ok(())
}

/// For each buffer that leaves, its timestamp and how many ms ago that was.
fn delays(element: &str) -> Result<Vec<(ClockTime, f64)>> {
    let pipeline = gst::parse::launch(&format!(
        "audiotestsrc is-live=true wave=saw samplesperbuffer=320 num-buffers=300 \
         ! audio/x-raw,rate=16000 ! queue ! {element} name=element ! fakesink sync=true async=false"
    ))?;
    let element = pipeline.downcast_ref::<gst::Bin>().and_then(|bin| bin.by_name("element"));
    let outlet = element.and_then(|element| element.static_pad("src")).context("no source pad")?;
    let (sender, delays) = channel();
    outlet.add_probe(gst::PadProbeType::BUFFER, move |pad, info| {
        let now = pad.parent_element().and_then(|element| element.current_running_time());
        if let Some((buffer, now)) = info.buffer().zip(now)
            && let Some((start, length)) = buffer.pts().zip(buffer.duration())
        {
            let _ = sender.send((start, 1000.0 * now.saturating_sub(start).seconds_f64()));
            if (start..start + length).contains(&STALL_AT) {
                std::thread::sleep(STALL);
            }
        }
        gst::PadProbeReturn::Ok
    });
    pipeline.set_state(gst::State::Playing)?;
    let endings = [gst::MessageType::Eos, gst::MessageType::Error];
    let last = pipeline.bus().and_then(|bus| bus.timed_pop_filtered(ClockTime::NONE, &endings));
    pipeline.set_state(gst::State::Null)?;
    last.filter(|last| last.type_() == gst::MessageType::Eos).context("the pipeline failed")?;
    Ok(delays.try_iter().collect())
}
