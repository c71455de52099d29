//! The third formant, which varies least with the vowel and so tells the vocal tract's length.

use std::f64::consts::PI;
use std::sync::LazyLock;

use crate::pitch::curve::POINT_SPACING_HZ;

/// The envelope is modelled up to 3.7 kHz, which telephone speech has too.
const BAND_POINTS: usize = 38;
const ORDER: usize = 9;
/// The third formant is sought within this many octaves of where it is expected.
const SEARCH_OCTAVES: f32 = 0.3;

/// The cosine of each lag at each point.
static COSINES: LazyLock<[[f64; BAND_POINTS]; ORDER + 1]> = LazyLock::new(|| {
    std::array::from_fn(|lag| {
        std::array::from_fn(|point| (PI * (lag * point) as f64 / (BAND_POINTS - 1) as f64).cos())
    })
});

/// Spares the first hop the work, and the wait for another thread that is at it.
pub fn prepare_tables() {
    LazyLock::force(&COSINES);
}

/// The peak of an all-pole model of `power` that is nearest to `expected`. Both are in octaves.
pub fn third_formant(power: &[f32], expected: f32) -> Option<f32> {
    let filter = whitening_filter(power.first_chunk()?);
    let taps_correlation: [f64; ORDER + 1] = std::array::from_fn(|lag| {
        let sum: f64 = filter.iter().zip(&filter[lag..]).map(|(a, b)| a * b).sum();
        if lag == 0 { sum } else { 2.0 * sum }
    });
    // The model's peaks are the dips of the filter that whitens it.
    let response: [f64; BAND_POINTS] = std::array::from_fn(|point| {
        taps_correlation.iter().zip(&*COSINES).map(|(value, cosines)| value * cosines[point]).sum()
    });
    let dips = response.windows(3).zip(1..).filter_map(|(around, point)| {
        let (fall, rise) = (around[0] - around[1], around[2] - around[1]);
        (fall > 0.0 && rise >= 0.0).then(|| {
            let point = f64::from(point) + 0.5 * (fall - rise) / (fall + rise);
            (point as f32 * POINT_SPACING_HZ).log2()
        })
    });
    dips.min_by(|a, b| (a - expected).abs().total_cmp(&(b - expected).abs()))
        .filter(|octaves| (octaves - expected).abs() < SEARCH_OCTAVES)
}

/// Linear prediction by Levinson's recursion, after a tilt of 6 dB an octave.
fn whitening_filter(power: &[f32; BAND_POINTS]) -> [f64; ORDER + 1] {
    let correlation = COSINES.each_ref().map(|cosines| {
        let terms = power.iter().zip(cosines).zip(0..);
        terms
            .map(|((&power, cosine), point)| {
                f64::from(power) * f64::from(point * point + 1) * cosine
            })
            .sum::<f64>()
    });
    let mut filter = [0.0; ORDER + 1];
    filter[0] = 1.0;
    let mut error = correlation[0] * (1.0 + 1e-6);
    for order in 1..=ORDER {
        let residue: f64 = (0..order).map(|tap| filter[tap] * correlation[order - tap]).sum();
        let reflection = -residue / error;
        let before = filter;
        for tap in 1..=order {
            filter[tap] += reflection * before[order - tap];
        }
        error *= 1.0 - reflection * reflection;
    }
    filter
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pitch::curve::{Curve, hz_of};

    #[test]
    fn finds_the_third_resonance_of_tubes_of_several_lengths() {
        for first_hz in [460.0f32, 500.0, 560.0, 600.0] {
            let power: Curve = std::array::from_fn(|point| {
                let tube = (std::f32::consts::FRAC_PI_2 * hz_of(point) / first_hz).cos().powi(2);
                1.0 / (tube + 0.03) / (1.0 + (point * point) as f32)
            });
            let found = third_formant(&power, 2650f32.log2()).unwrap().exp2();
            assert!((found / (5.0 * first_hz) - 1.0).abs() < 0.03, "{first_hz}: {found}");
        }
    }
}
