//! The kernel for WebAssembly, in the SIMD instructions that every current browser has.

use std::arch::wasm32::*;

use bytemuck::{must_cast, must_cast_ref};

use super::{Kernel, Quad, Sums, Tile, WIDTH};

/// The columns that are summed together. More would not fit in the registers of x86-64.
const HALF: usize = WIDTH / 2;

pub fn simd128() -> Option<Kernel> {
    Some(|panel, rows, sums| {
        for (row, sums) in rows.chunks_exact(panel.len()).zip(sums) {
            *sums = must_cast::<_, Sums>([0, 1].map(|half| half_row(panel, row, half)));
        }
    })
}

/// No instruction multiplies bytes and adds them up, so both sides are widened.
#[inline(always)]
fn half_row(panel: &[Tile], row: &[Quad], half: usize) -> [i32; HALF] {
    // Each column has two lanes.
    let mut pairs = [i32x4_splat(0); HALF / 2];
    for (tile, &quad) in panel.iter().zip(row) {
        let levels = u16x8_extend_low_u8x16(u32x4_splat(u32::from_le_bytes(quad)));
        let weights: &[[[i8; 8]; HALF / 2]; 2] = must_cast_ref(tile);
        for (pair, weights) in pairs.iter_mut().zip(&weights[half]) {
            // SAFETY: it reads eight bytes, at any alignment.
            let weights = unsafe { i16x8_load_extend_i8x8(weights.as_ptr()) };
            *pair = i32x4_add(*pair, i32x4_dot_i16x8(weights, levels));
        }
    }
    let lanes: [[i32; 2]; HALF] = must_cast(pairs);
    lanes.map(|[one, other]| one + other)
}
