//! The kernel for WebAssembly, in the SIMD instructions that every current browser has.
//!
//! None of them multiplies bytes, and widening bytes costs as much as the products. So the weights
//! of two rows share a lane, as `128 odd + (even + 64)`. A shift gives `odd`, and
//! `lane x + odd (y - 128 x)` is `(even + 64) x + odd y`.

use std::arch::wasm32::*;

use bytemuck::{must_cast, must_cast_ref, must_cast_slice_mut};

use super::{Kernel, Quad, Sums, Tile, WIDTH, in_groups};

const BITS: u32 = 7;
const BIAS: u8 = 1 << (BITS - 1);

pub fn simd128(largest: u8) -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        in_groups(panel, rows, sums, 0, |[row]| [multiply(panel, row)]);
    });
    (largest < BIAS).then_some(Kernel { repack, ..kernel })
}

fn repack(tiles: &mut [Tile]) {
    for lane in must_cast_slice_mut::<_, [i8; 2]>(tiles) {
        let [even, odd] = lane.map(i16::from);
        *lane = must_cast((odd << BITS) + even + i16::from(BIAS));
    }
}

fn multiply(panel: &[Tile], row: &[Quad]) -> Sums {
    let evens = row[..panel.len()].iter().map(|&quad| u32::from_le_bytes(quad));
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
