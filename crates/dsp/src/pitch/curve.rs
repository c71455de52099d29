//! A smooth function of frequency, such as an envelope or an equalizer.

pub const POINTS: usize = 81;
pub const POINT_SPACING_HZ: f32 = 100.0;

/// Values evenly spaced from 0 Hz to 8 kHz.
pub type Curve = [f32; POINTS];

pub fn hz_of(point: usize) -> f32 {
    point as f32 * POINT_SPACING_HZ
}

/// Interpolates. The last of `points` holds for all above it.
#[inline(always)]
pub fn value_at(points: &[f32], hz: f32) -> f32 {
    let point = (hz * (1.0 / POINT_SPACING_HZ)).min((points.len() - 1) as f32);
    let below = (point as u32 as usize).min(points.len() - 2);
    points[below] + (points[below + 1] - points[below]) * (point - below as u32 as f32)
}
