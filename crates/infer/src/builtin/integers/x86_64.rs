//! Kernels for x86-64. No safe library reaches the instructions that multiply and add bytes.

use std::arch::x86_64::*;

use bytemuck::{must_cast, must_cast_ref};

use super::{Kernel, Quad, Sums, Tile, in_groups};

/// AVX2 adds two products in 16 bits, which saturate with larger weights.
const LARGEST_FOR_AVX2: u8 = 64;
/// How many tiles ahead to ask for.
const READ_AHEAD: usize = 16;

pub fn vnni() -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        // SAFETY: this kernel is handed out only if the processor has the instructions.
        unsafe {
            let done = in_groups(panel, rows, sums, 0, |rows| vnni_group::<4>(panel, rows));
            let done = in_groups(panel, rows, sums, done, |rows| vnni_group::<2>(panel, rows));
            in_groups(panel, rows, sums, done, |rows| vnni_group::<1>(panel, rows));
        }
    });
    is_x86_feature_detected!("avx512vnni").then_some(kernel)
}

pub fn avx2(largest: u8) -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        // SAFETY: as above.
        unsafe {
            let done = in_groups(panel, rows, sums, 0, |rows| avx2_group::<2>(panel, rows));
            in_groups(panel, rows, sums, done, |rows| avx2_group::<1>(panel, rows));
        }
    });
    (is_x86_feature_detected!("avx2") && largest <= LARGEST_FOR_AVX2).then_some(kernel)
}

/// The processor's own guesses stop at the end of each page.
#[target_feature(enable = "sse")]
fn read_ahead(tile: &Tile) {
    let later = std::ptr::from_ref(tile).wrapping_add(READ_AHEAD).cast::<i8>();
    _mm_prefetch::<_MM_HINT_T0>(later);
    _mm_prefetch::<_MM_HINT_T0>(later.wrapping_add(size_of::<Tile>() / 2));
}

#[target_feature(enable = "avx512vnni")]
fn vnni_group<const ROWS: usize>(panel: &[Tile], rows: [&[Quad]; ROWS]) -> [Sums; ROWS] {
    let rows = rows.map(|row| &row[..panel.len()]);
    let mut sums = [[_mm512_setzero_si512(); 2]; ROWS];
    for (at, tile) in panel.iter().enumerate() {
        read_ahead(tile);
        let weights: &[__m512i; 2] = must_cast_ref(tile);
        for (sums, row) in sums.iter_mut().zip(rows) {
            let quad = _mm512_set1_epi32(i32::from_ne_bytes(row[at]));
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpbusd_epi32(*sum, quad, weights);
            }
        }
    }
    sums.map(must_cast)
}

#[target_feature(enable = "avx2")]
fn avx2_group<const ROWS: usize>(panel: &[Tile], rows: [&[Quad]; ROWS]) -> [Sums; ROWS] {
    let rows = rows.map(|row| &row[..panel.len()]);
    let mut sums = [[_mm256_setzero_si256(); 4]; ROWS];
    for (at, tile) in panel.iter().enumerate() {
        read_ahead(tile);
        let weights: &[__m256i; 4] = must_cast_ref(tile);
        for (sums, row) in sums.iter_mut().zip(rows) {
            let quad = _mm256_set1_epi32(i32::from_ne_bytes(row[at]));
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                let pairs = _mm256_maddubs_epi16(quad, weights);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
        }
    }
    sums.map(must_cast)
}
