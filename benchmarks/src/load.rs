//! A call recorder's load: each stream has a thread, which gets a buffer every 20 ms.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::rig::Rig;
use crate::speech::Speech;
use crate::usage::{milliseconds, quantile, resident_mb, thread_time};

/// A buffer is late if it is not done when the next one comes. A sink allows as much by default.
const BUFFER_MS: u32 = 20;
const BUFFER: Duration = Duration::from_millis(BUFFER_MS as u64);
/// `identity` shows how late the machine itself makes a buffer.
const LOADS: [(&str, &[usize]); 5] = [
    ("identity", &[300]),
    ("pitchstandardize", &[1, 30, 300]),
    ("vaeanonymize", &[1, 10, 40]),
    ("vaeanonymize batch=2", &[40]),
    ("vaeanonymize batch-wait=5", &[40, 70, 100]),
];

#[derive(clap::Args)]
pub struct Options {
    /// An element with its properties [default: the usual loads]
    #[arg(requires = "streams")]
    element: Option<String>,
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=10_000))]
    streams: Vec<usize>,
    #[arg(long, value_name = "HZ", default_value_t = 16_000)]
    rate: u32,
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let speech = Speech::of_debian(options.rate, 1)?;
    let chosen = options.element.as_deref().map(|element| [(element, &options.streams[..])]);
    println!(
        "| Element | Streams | Real-time factor of each | Late buffers | Longest wait (ms) | MB |\n|{}",
        "---|".repeat(6)
    );
    for &(element, counts) in chosen.as_ref().map_or(&LOADS[..], |chosen| chosen) {
        counts
            .iter()
            .try_for_each(|&streams| measure(element, streams, &speech, options.seconds))?;
    }
    Ok(())
}

fn measure(element: &str, streams: usize, speech: &Speech, seconds: u32) -> Result<()> {
    let rigs = (0..streams).map(|_| Rig::start(element, speech.rate_hz, |_| {}));
    let mut rigs = rigs.collect::<Result<Vec<_>>>()?;
    let start = Instant::now() + Duration::from_millis(500);
    let ends = thread::scope(|scope| {
        let threads = rigs.iter_mut().enumerate().map(|(number, rig)| {
            // Calls begin at unrelated times, and are at unrelated places in the speech.
            let mut random = fastrand::Rng::with_seed(number as u64);
            let (start, skipped) = (start + BUFFER.mul_f64(random.f64()), random.usize(..2000));
            let buffers = speech.buffers(BUFFER_MS).cycle().skip(skipped);
            scope.spawn(move || {
                play(rig, buffers.take((seconds * 1000 / BUFFER_MS) as usize), start)
            })
        });
        let threads: Vec<_> = threads.collect();
        threads.into_iter().map(|one| one.join().expect("no panic")).collect::<Result<Vec<_>>>()
    })?;
    let cpu: Duration = ends.iter().map(|(cpu, _)| cpu).sum();
    let waits = || ends.iter().flat_map(|(_, waits)| waits);
    println!(
        "| `{element}` | {streams} | {:.4} | {} of {} | {:.1} | {:.0} |",
        cpu.as_secs_f64() / f64::from(seconds) / streams as f64,
        waits().filter(|&&wait| wait > BUFFER).count(),
        waits().count(),
        quantile(waits().copied().map(milliseconds), 1.0),
        resident_mb()?,
    );
    Ok(())
}

/// Gives the thread's CPU time, and for each buffer the time from its coming to its being done.
fn play<'a>(
    rig: &mut Rig,
    buffers: impl Iterator<Item = &'a [f32]>,
    mut due: Instant,
) -> Result<(Duration, Vec<Duration>)> {
    let (began, mut waits) = (thread_time(), Vec::new());
    for samples in buffers {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        rig.push(samples)?;
        waits.push(due.elapsed());
        due += BUFFER;
    }
    Ok((thread_time() - began, waits))
}
