//! One element over one recording, buffer by buffer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use gst::prelude::*;
use serde::{Deserialize, Serialize};

use crate::rig::{Rig, time_of};
use crate::speech::Speech;
use crate::usage::{milliseconds, peak_mb, process_time, quantile, resident_mb, thread_time};

const FURTHER_STREAMS: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Trial {
    /// Of the whole process, start-up and reading included.
    pub cpu_seconds: f64,
    /// Of the buffers alone.
    pub streaming_seconds: f64,
    pub rare_buffer_ms: f64,
    pub worst_buffer_ms: f64,
    pub delay_ms: f64,
    pub start_up_ms: f64,
    pub mb: f64,
    pub further_mb: f64,
}

/// Prints a [`Trial`] as JSON.
pub fn run(element: &str, speech: &Speech, buffer_ms: u32) -> Result<()> {
    // Reading the speech left a peak that is not the element's.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let (empty_mb, frames_out) = (resident_mb()?, Arc::new(AtomicU64::new(0)));
    let counted = Arc::clone(&frames_out);
    let mut rig = Rig::start(element, speech.rate_hz, move |buffer| {
        counted.fetch_add((buffer.size() / size_of::<f32>()) as u64, Ordering::Relaxed);
    })?;
    let (mut times, mut most_held) = (Vec::new(), 0);
    for samples in speech.buffers(buffer_ms) {
        let began = thread_time();
        rig.push(samples)?;
        times.push(milliseconds(thread_time() - began));
        most_held = rig.frames_in.saturating_sub(frames_out.load(Ordering::Relaxed)).max(most_held);
    }
    // A LADSPA plugin gives a frame for each frame, and tells its delay only in a property.
    let inner = rig.element.has_property("latency").then(|| rig.element.property::<f32>("latency"));
    let held = time_of(most_held + inner.unwrap_or(0.0) as u64, speech.rate_hz);
    let trial = Trial {
        cpu_seconds: process_time().as_secs_f64(),
        streaming_seconds: times.iter().sum::<f64>() / 1000.0,
        rare_buffer_ms: quantile(times.iter().copied(), 0.999),
        worst_buffer_ms: quantile(times.iter().copied(), 1.0),
        delay_ms: milliseconds(rig.reported_latency().max(held.into())),
        start_up_ms: milliseconds(rig.start_up),
        mb: peak_mb()? - empty_mb,
        further_mb: further_mb(element, speech)?,
    };
    println!("{}", serde_json::to_string(&trial)?);
    Ok(())
}

/// The first streams are left out, since they fit in what loading a model set free.
fn further_mb(element: &str, speech: &Speech) -> Result<f64> {
    let (mut rigs, mut sizes) = (Vec::new(), Vec::new());
    for _ in 0..2 * FURTHER_STREAMS + 1 {
        let mut rig = Rig::start(element, speech.rate_hz, |_| {})?;
        speech.buffers(20).take(20).try_for_each(|samples| rig.push(samples))?;
        rigs.push(rig);
        sizes.push(resident_mb()?);
    }
    Ok((sizes[2 * FURTHER_STREAMS] - sizes[FURTHER_STREAMS]) / FURTHER_STREAMS as f64)
}
