//! What the kernel counts.

use std::time::Duration;

use anyhow::{Context, Result};
use rustix::time::{ClockId, clock_gettime};

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().expect("CPU time is not negative")
}

pub fn thread_time() -> Duration {
    read(ClockId::ThreadCPUTime)
}

pub fn process_time() -> Duration {
    read(ClockId::ProcessCPUTime)
}

pub fn resident_mb() -> Result<f64> {
    status_mb("VmRSS:")
}

/// Without the pages of files, which the kernel may drop at any time.
pub fn anonymous_mb() -> Result<f64> {
    status_mb("RssAnon:")
}

pub fn peak_mb() -> Result<f64> {
    status_mb("VmHWM:")
}

fn status_mb(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line =
        status.lines().find_map(|line| line.strip_prefix(field)).context("no memory count")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}

pub fn milliseconds(time: Duration) -> f64 {
    1000.0 * time.as_secs_f64()
}

/// The value that `share` of them do not exceed.
pub fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[((share * values.len() as f64).ceil() as usize).max(1) - 1]
}
