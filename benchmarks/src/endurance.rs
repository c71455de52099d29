//! One long stream: a passage, speech for hours, the passage again, and silence.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Result, ensure};

use crate::rig::{Rig, time_of};
use crate::speech::{self, Speech};
use crate::usage::{anonymous_mb, thread_time};

const RATE_HZ: u32 = 16_000;
const BUFFER_FRAMES: usize = RATE_HZ as usize / 50;
const SILENT_MINUTES: usize = 10;

/// The files hold bare mono floats at 16 kHz.
#[derive(clap::Args)]
pub struct Options {
    /// An element with its properties
    element: String,
    /// What is said at the start and at the end
    passage: PathBuf,
    /// What is said in between, over and over
    filler: PathBuf,
    hours: f64,
    /// Where the passage's first output goes
    first: PathBuf,
    last: PathBuf,
}

/// Fails at the first buffer that is not stamped with the count of frames before it.
struct Run {
    rig: Rig,
    output: Receiver<gst::Buffer>,
    frames_out: u64,
    /// From which frames on output is kept, and what has been.
    kept: Vec<(u64, Vec<f32>)>,
    passage_len: usize,
}

impl Run {
    /// Gives the real-time factor.
    fn play(&mut self, samples: &[f32]) -> Result<f64> {
        let began = thread_time();
        for piece in samples.chunks(BUFFER_FRAMES) {
            self.rig.push(piece)?;
            self.collect()?;
        }
        Ok((thread_time() - began).as_secs_f64() * f64::from(RATE_HZ) / samples.len() as f64)
    }

    fn play_and_keep(&mut self, passage: &[f32]) -> Result<f64> {
        self.kept.push((self.rig.frames_in, Vec::new()));
        self.play(passage)
    }

    fn collect(&mut self) -> Result<()> {
        for buffer in self.output.try_iter() {
            let time = time_of(self.frames_out, RATE_HZ);
            ensure!(
                buffer.pts() == Some(time),
                "the buffer at {time} is stamped {:?}",
                buffer.pts()
            );
            let (start, kept) = self.kept.last_mut().expect("a run begins with the passage");
            let early = start.saturating_sub(self.frames_out) as usize;
            let missing = self.passage_len - kept.len();
            kept.extend(speech::floats(&buffer.map_readable()?).skip(early).take(missing));
            self.frames_out += (buffer.size() / size_of::<f32>()) as u64;
        }
        Ok(())
    }
}

/// Over the lowest size before it, so that memory that is freed early cannot hide a leak.
fn largest_rise(sizes: &[f64]) -> f64 {
    let rise = |lowest: &mut f64, &size: &f64| {
        *lowest = lowest.min(size);
        Some(size - *lowest)
    };
    sizes.iter().scan(f64::MAX, rise).fold(0.0, f64::max)
}

/// Prints its figures as JSON.
pub fn run(options: &Options) -> Result<()> {
    let passage = Speech::read(&options.passage, RATE_HZ)?.samples;
    let filler = Speech::read(&options.filler, RATE_HZ)?.samples;
    let silence = vec![0.0; SILENT_MINUTES * 60 * RATE_HZ as usize];
    let (sender, output) = channel();
    let rig = Rig::start(&options.element, RATE_HZ, move |buffer| _ = sender.send(buffer.copy()))?;
    let mut run = Run { rig, output, frames_out: 0, kept: Vec::new(), passage_len: passage.len() };

    run.play_and_keep(&passage)?;
    run.play(&filler)?;
    let mut sizes = vec![anonymous_mb()?];
    while (run.rig.frames_in as f64) < options.hours * 3600.0 * f64::from(RATE_HZ) {
        run.play(&filler)?;
        sizes.push(anonymous_mb()?);
    }
    let speech_cost = run.play_and_keep(&passage)?;
    let silence_cost = run.play(&silence)?;
    run.rig.end();
    run.collect()?;

    for (path, (_, samples)) in [&options.first, &options.last].into_iter().zip(&run.kept) {
        speech::write(path, samples)?;
    }
    let figures = serde_json::json!({
        "hours": time_of(run.rig.frames_in, RATE_HZ).seconds_f64() / 3600.0,
        "drift": run.frames_out.cast_signed() - run.rig.frames_in.cast_signed(),
        "growth_mb": largest_rise(&sizes),
        "speech_cost": speech_cost,
        "silence_cost": silence_cost,
    });
    println!("{figures}");
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_leak_shows_after_a_shrinking_start() {
        assert_eq!(super::largest_rise(&[50.0, 30.0, 33.0, 37.0]), 7.0);
        assert_eq!(super::largest_rise(&[50.0, 30.0, 30.0]), 0.0);
    }
}
