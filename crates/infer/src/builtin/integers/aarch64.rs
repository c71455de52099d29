//! Kernels for aarch64. Stable Rust has no intrinsics for its dot products, so those are assembly.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::{must_cast, must_cast_ref};

use super::{Kernel, QUADS_A_ROUND, Quad, Sums, Tile, WIDTH, in_groups};

pub fn neon() -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        // SAFETY: this kernel is handed out only if the processor has the instructions.
        in_groups(panel, rows, sums, 0, |[row]| [unsafe { neon_row(panel, row) }]);
    });
    is_aarch64_feature_detected!("neon").then_some(kernel)
}

/// From the Cortex-A55 and A75 on.
pub fn sdot() -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        // SAFETY: as above.
        unsafe {
            let done = in_groups(panel, rows, sums, 0, |rows| sdot_group::<2>(panel, rows));
            in_groups(panel, rows, sums, done, |rows| sdot_group::<1>(panel, rows));
        }
    });
    is_aarch64_feature_detected!("dotprod").then_some(Kernel { lowered_by: 128, ..kernel })
}

/// From the Cortex-A510, the A710 and the Neoverse V1 on.
pub fn i8mm() -> Option<Kernel> {
    let kernel = Kernel::of(|panel, rows, sums| {
        // SAFETY: as above.
        unsafe {
            let done = in_groups(panel, rows, sums, 0, |rows| i8mm_pair(panel, rows));
            in_groups(panel, rows, sums, done, |[row]| [i8mm_pair(panel, [row; 2])[0]]);
        }
    });
    is_aarch64_feature_detected!("i8mm").then_some(Kernel { repack: interleave, ..kernel })
}

/// No instruction multiplies signed bytes by unsigned ones, so the weights are widened.
#[target_feature(enable = "neon")]
fn neon_row(panel: &[Tile], row: &[Quad]) -> Sums {
    // Each column has two lanes.
    let mut halves = [vdupq_n_s32(0); WIDTH / 2];
    for (tile, &quad) in panel.iter().zip(row) {
        let levels = vreinterpretq_s16_u16(vmovl_u8(must_cast([quad; 2])));
        let weights: &[int8x8_t; WIDTH / 2] = must_cast_ref(tile);
        for (half, &weights) in halves.iter_mut().zip(weights) {
            *half = vpadalq_s16(*half, vmulq_s16(vmovl_s8(weights), levels));
        }
    }
    let halves: [[i32; 2]; WIDTH] = must_cast(halves);
    halves.map(|[one, other]| one + other)
}

/// In two loads.
#[inline]
#[target_feature(enable = "neon")]
fn vectors(tile: &Tile) -> [int8x16_t; WIDTH / 4] {
    let [first, second]: &[[i8; 64]; 2] = must_cast_ref(tile);
    // SAFETY: each load reads the 64 bytes of its array.
    let (a, b) = unsafe { (vld1q_s8_x4(first.as_ptr()), vld1q_s8_x4(second.as_ptr())) };
    [a.0, a.1, a.2, a.3, b.0, b.1, b.2, b.3]
}

/// Adds a tile times quad number `LANE` of each row.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot_tile<const ROWS: usize, const LANE: usize>(
    sums: &mut [[int32x4_t; WIDTH / 4]; ROWS],
    tiles: &[Tile; QUADS_A_ROUND],
    levels: [uint8x16_t; ROWS],
) {
    let weights = vectors(&tiles[LANE]);
    for row in 0..ROWS {
        for part in 0..WIDTH / 4 {
            // SAFETY: it touches only its registers.
            unsafe {
                asm!(
                    "sdot {0:v}.4s, {1:v}.16b, {2:v}.4b[{3}]",
                    inout(vreg) sums[row][part], in(vreg) weights[part], in(vreg) levels[row],
                    const LANE, options(pure, nomem, nostack, preserves_flags)
                );
            }
        }
    }
}

#[target_feature(enable = "dotprod")]
fn sdot_group<const ROWS: usize>(panel: &[Tile], rows: [&[Quad]; ROWS]) -> [Sums; ROWS] {
    let rounds = panel.as_chunks().0;
    let rows = rows.map(|row| &row.as_chunks::<QUADS_A_ROUND>().0[..rounds.len()]);
    let mut sums = [[vdupq_n_s32(0); WIDTH / 4]; ROWS];
    for (at, tiles) in rounds.iter().enumerate() {
        // Both sides must be signed.
        let mut levels = [vdupq_n_u8(128); ROWS];
        for row in 0..ROWS {
            levels[row] = veorq_u8(levels[row], must_cast(rows[row][at]));
        }
        sdot_tile::<ROWS, 0>(&mut sums, tiles, levels);
        sdot_tile::<ROWS, 1>(&mut sums, tiles, levels);
        sdot_tile::<ROWS, 2>(&mut sums, tiles, levels);
        sdot_tile::<ROWS, 3>(&mut sums, tiles, levels);
    }
    sums.map(must_cast)
}

/// Gives each column its eight rows of a pair of tiles side by side.
fn interleave(tiles: &mut [Tile]) {
    for pair in tiles.as_chunks_mut::<2>().0 {
        let by_column: [_; WIDTH] = std::array::from_fn(|at| [pair[0].0[at], pair[1].0[at]]);
        *pair = must_cast(by_column);
    }
}

/// One instruction multiplies eight values of two rows by two columns.
#[target_feature(enable = "neon,i8mm")]
fn i8mm_pair(panel: &[Tile], rows: [&[Quad]; 2]) -> [Sums; 2] {
    let mut sums = [vdupq_n_s32(0); WIDTH / 2];
    let [upper, lower] = rows.map(|row| row.as_chunks::<2>().0);
    for (tiles, (&upper, &lower)) in panel.as_chunks::<2>().0.iter().zip(upper.iter().zip(lower)) {
        let levels = vcombine_u8(must_cast(upper), must_cast(lower));
        for half in 0..2 {
            let weights = vectors(&tiles[half]);
            for part in 0..WIDTH / 4 {
                // SAFETY: it touches only its registers.
                unsafe {
                    asm!(
                        "usmmla {0:v}.4s, {1:v}.16b, {2:v}.16b",
                        inout(vreg) sums[half * WIDTH / 4 + part], in(vreg) levels,
                        in(vreg) weights[part], options(pure, nomem, nostack, preserves_flags)
                    );
                }
            }
        }
    }
    let blocks: [[[i32; 2]; 2]; WIDTH / 2] = must_cast(sums);
    [0, 1].map(|row| must_cast(blocks.map(|block| block[row])))
}
