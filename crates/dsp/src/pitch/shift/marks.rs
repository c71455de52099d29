//! Pitch marks: one instant in each glottal cycle, at the same place in all of them.
//!
//! Positions are in samples from the start of the frame.

use crate::simd::dot;
use crate::spectrum::bell;

/// The next mark is sought this share of a period either side of where the tracker puts it.
const SEARCH_SHARE: f32 = 0.12;
/// How far each mark is drawn to its cycle's energy, from which likeness alone would drift.
const ENERGY_PULL: f32 = 0.15;

/// The strongest sample in the period about `near`.
#[inline(always)]
pub fn first(samples: &[f32], near: f32, period: f32) -> f32 {
    let start = (near - 0.5 * period) as usize;
    let cycle = samples[start..][..period as usize].iter().zip(start..);
    cycle.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).map_or(near, |(_, at)| at as f32)
}

/// The mark after `mark`, or `None` if the frame does not hold both cycles.
#[inline(always)]
pub fn next(samples: &[f32], mark: f32, period: f32) -> Option<f32> {
    let (len, slack) = (period as usize, (SEARCH_SHARE * period) as usize + 1);
    let start = (mark as usize).checked_sub(len / 2)?;
    let span = samples.get(start..start + 2 * len + slack + 1)?;
    let likeness = |lag: usize| {
        let later = &span[lag..][..len];
        dot(later, span) / (dot(later, later) + 1e-18).sqrt()
    };
    let lags = (len - slack..=len + slack).map(|lag| (lag, likeness(lag)));
    let (lag, at) = lags.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let (fall, rise) = (at - likeness(lag + 1), at - likeness(lag - 1));
    let offset = if fall > 0.0 && rise > 0.0 { 0.5 * (rise - fall) / (rise + fall) } else { 0.0 };
    Some(mark + lag as f32 + offset + ENERGY_PULL * energy_offset(&span[lag..][..len]))
}

/// How far after the middle of `cycle` its peaks lie.
#[inline(always)]
fn energy_offset(cycle: &[f32]) -> f32 {
    let half = (cycle.len() / 2) as f32;
    let (mut moment, mut total) = (0.0, 1e-30);
    for (index, sample) in cycle.iter().enumerate() {
        let offset = index as i32 as f32 - half;
        let weight = (sample * sample + 1e-12).powi(2) * bell(offset / (1.5 * half));
        moment += weight * offset;
        total += weight;
    }
    moment / total
}
