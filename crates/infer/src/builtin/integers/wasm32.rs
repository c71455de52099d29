//! The kernel for WebAssembly, in the SIMD instructions that every current browser has.
//!
//! None of them multiplies bytes, and widening bytes costs as much as the products. So the weights
//! of two rows share a lane, as `128 odd + (even + 64)`. A shift gives `odd`, and
//! `lane x + odd (y - 128 x)` is `(even + 64) x + odd y`.

use std::arch::wasm32::*;

use bytemuck::{must_cast, must_cast_ref, must_cast_slice_mut};

use super::{Kernel, Quad, Sums, Tile, WIDTH};

const BITS: u32 = 7;
const BIAS: u8 = 1 << (BITS - 1);

/// If the weights fit, it rewrites the tiles for the kernel that it gives.
pub fn repack(tiles: &mut [Tile], largest: u8) -> Option<Kernel> {
    if largest >= BIAS {
        return None;
    }
    for lane in must_cast_slice_mut::<_, [i8; 2]>(tiles) {
        let [even, odd] = lane.map(i16::from);
        *lane = must_cast((odd << BITS) + even + i16::from(BIAS));
    }
    Some(|panel, rows, sums| {
        for (row, sums) in rows.chunks_exact(panel.len()).zip(sums) {
            *sums = multiply(panel, row);
        }
    })
}

fn multiply(panel: &[Tile], row: &[Quad]) -> Sums {
    let evens = row.iter().map(|&quad| u32::from_le_bytes(quad));
    let evens: u32 = evens.map(|quad| (quad & 0xff) + (quad >> 16 & 0xff)).sum();
    let mut sums = [u32x4_splat((evens * u32::from(BIAS)).wrapping_neg()); WIDTH / 4];
    for (tile, &quad) in panel.iter().zip(row) {
        let levels = u32x4_splat(u32::from_le_bytes(quad));
        let x = v128_and(levels, u16x8_splat(0xff));
        let rest = i16x8_sub(u16x8_shr(levels, 8), i16x8_shl(x, BITS));
        let lanes: &[v128; WIDTH / 4] = must_cast_ref(tile);
        for (sum, &lanes) in sums.iter_mut().zip(lanes) {
            *sum = i32x4_add(*sum, i32x4_dot_i16x8(lanes, x));
            *sum = i32x4_add(*sum, i32x4_dot_i16x8(i16x8_shr(lanes, BITS), rest));
        }
    }
    must_cast(sums)
}
