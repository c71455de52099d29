//! Inner loops, shaped so that the compiler vectorizes them.
//!
//! They are inlined into callers marked `#[multiversion]`, which pick AVX2 at run time. Sums are
//! kept in a fixed number of lanes, so every processor adds in the same order.

const LANES: usize = 8;

/// The dot product over the length of `a`.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (a_blocks, a_rest) = a.as_chunks::<{ 2 * LANES }>();
    let (b_blocks, b_rest) = b[..a.len()].as_chunks::<{ 2 * LANES }>();
    let mut sums = [0.0; 2 * LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..2 * LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let halves: [f32; LANES] = std::array::from_fn(|lane| sums[lane] + sums[lane + LANES]);
    // If it sees the sums below, the compiler uses vectors of only two values above.
    let halves = std::hint::black_box(halves);
    let quarters: [f32; 4] = std::array::from_fn(|lane| halves[lane] + halves[lane + 4]);
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) + rest
}

/// The largest magnitude among finite samples.
#[inline(always)]
pub(crate) fn peak(samples: &[f32]) -> f32 {
    // Magnitudes order as their bits do, and an integer maximum vectorizes.
    f32::from_bits(samples.iter().fold(0, |most, x| x.abs().to_bits().max(most)))
}
