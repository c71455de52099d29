//! Rows of bytes times a matrix of signed bytes, which is most of a step.
//!
//! The time goes to reading the matrix, so it is stored in the order in which it is read, and is
//! read once for all rows. Every kernel gives exactly the same sums.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(test)]
mod tests;
#[cfg(target_feature = "simd128")]
mod wasm32;
#[cfg(target_arch = "x86_64")]
mod x86_64;

use super::floats::Fit;

/// The columns of a panel.
const WIDTH: usize = 32;
/// The products that one instruction adds up.
const QUAD: usize = 4;
/// A row is padded to a multiple of this, which kernels may take at once.
const QUADS_A_ROUND: usize = 4;
/// With more rows, a sum could overflow.
const MOST_DEPTH: usize = 1 << 15;

/// Four rows of a panel, column by column.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Tile([[i8; QUAD]; WIDTH]);

type Quad = [u8; QUAD];
type Sums = [i32; WIDTH];

/// Multiplies a panel by rows of as many quads as it has tiles, and writes each row's sums.
type Multiply = fn(panel: &[Tile], rows: &[Quad], sums: &mut [Sums]);

#[derive(Clone, Copy)]
struct Kernel {
    multiply: Multiply,
    /// Rewrites the tiles as it reads them.
    repack: fn(&mut [Tile]),
    /// What it takes off each level.
    lowered_by: i32,
}

impl Kernel {
    fn of(multiply: Multiply) -> Self {
        Self { multiply, repack: |_| (), lowered_by: 0 }
    }
}

/// Those that suit this processor and weights up to `largest`, fastest first.
#[cfg_attr(not(any(target_arch = "x86_64", target_feature = "simd128")), expect(unused_variables))]
fn kernels(largest: u8) -> impl Iterator<Item = Kernel> {
    let kernels = [
        #[cfg(target_arch = "x86_64")]
        x86_64::vnni(),
        #[cfg(target_arch = "x86_64")]
        x86_64::avx2(largest),
        #[cfg(target_arch = "aarch64")]
        aarch64::i8mm(),
        #[cfg(target_arch = "aarch64")]
        aarch64::sdot(),
        #[cfg(target_arch = "aarch64")]
        aarch64::neon(),
        #[cfg(target_feature = "simd128")]
        wasm32::simd128(largest),
        Some(Kernel::of(portable)),
    ];
    kernels.into_iter().flatten()
}

/// Does as many whole groups of rows as there are after `done`, and says how far that came.
fn in_groups<const ROWS: usize>(
    panel: &[Tile],
    rows: &[Quad],
    sums: &mut [Sums],
    mut done: usize,
    multiply: impl Fn([&[Quad]; ROWS]) -> [Sums; ROWS],
) -> usize {
    for group in sums[done..].as_chunks_mut().0 {
        *group = multiply(std::array::from_fn(|row| &rows[(done + row) * panel.len()..]));
        done += ROWS;
    }
    done
}

fn portable(panel: &[Tile], rows: &[Quad], sums: &mut [Sums]) {
    in_groups(panel, rows, sums, 0, |[row]| {
        // Summing each lane by itself leaves nothing to shuffle until the end.
        let mut lanes = [[0i32; QUAD]; WIDTH];
        for (Tile(tile), quad) in panel.iter().zip(row) {
            for (lanes, weights) in lanes.iter_mut().zip(tile) {
                for at in 0..QUAD {
                    lanes[at] += i32::from(i16::from(weights[at]) * i16::from(quad[at]));
                }
            }
        }
        [lanes.map(|lanes| lanes.iter().sum())]
    });
}

fn quads_in(depth: usize) -> usize {
    depth.div_ceil(QUAD).next_multiple_of(QUADS_A_ROUND)
}

/// What turns a panel's sums into floats.
#[derive(Clone)]
struct Columns {
    weight_sums: Sums,
    scales: [f32; WIDTH],
    biases: [f32; WIDTH],
}

pub struct Matrix {
    pub depth: usize,
    pub columns: usize,
    /// Whether its rows are still to be quantized.
    pub takes_floats: bool,
    tiles: Vec<Tile>,
    panels: Vec<Columns>,
    kernel: Kernel,
}

impl Matrix {
    /// `weights` are signed bytes, in rows of `columns`.
    pub fn new(weights: &[u8], columns: usize) -> Result<Self, String> {
        if weights.len() / columns > MOST_DEPTH {
            return Err(format!("a matrix has over {MOST_DEPTH} rows"));
        }
        let largest = weights.iter().fold(0, |most, w| w.cast_signed().unsigned_abs().max(most));
        Ok(Self::for_kernel(kernels(largest).next().expect("one is portable"), weights, columns))
    }

    fn for_kernel(kernel: Kernel, weights: &[u8], columns: usize) -> Self {
        let depth = weights.len() / columns;
        let plain = Columns { weight_sums: [0; WIDTH], scales: [1.0; WIDTH], biases: [0.0; WIDTH] };
        let (quads, mut panels) = (quads_in(depth), vec![plain; columns.div_ceil(WIDTH)]);
        let mut tiles = vec![Tile([[0; QUAD]; WIDTH]); panels.len() * quads];
        for (line, row) in weights.chunks_exact(columns).enumerate() {
            for (number, (part, panel)) in row.chunks(WIDTH).zip(&mut panels).enumerate() {
                let Tile(tile) = &mut tiles[number * quads + line / QUAD];
                for ((quad, sum), weight) in tile.iter_mut().zip(&mut panel.weight_sums).zip(part) {
                    quad[line % QUAD] = weight.cast_signed();
                    *sum += i32::from(weight.cast_signed());
                }
            }
        }
        (kernel.repack)(&mut tiles);
        Self { depth, columns, takes_floats: false, tiles, panels, kernel }
    }

    /// Makes it a whole layer, from floats to floats.
    pub fn rescale(&mut self, scales: &[f32], biases: &[f32]) {
        self.takes_floats = true;
        for (column, (&scale, &bias)) in scales.iter().zip(biases).enumerate() {
            let (panel, at) = (&mut self.panels[column / WIDTH], column % WIDTH);
            (panel.scales[at], panel.biases[at]) = (scale, bias);
        }
    }
}

/// Rows on their way through a matrix. Its memory is used again for the next one.
#[derive(Default)]
pub struct Rows {
    quads: Vec<Quad>,
    /// Each row's scale, and the level that stands for 0.
    fits: Vec<(f32, i32)>,
    /// By panel, and then by row.
    sums: Vec<Sums>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.quads.clear();
        self.fits.clear();
    }

    /// Adds the levels that `fit` gives a row, among which `zero` stands for 0.
    pub fn push(&mut self, values: &[f32], fit: Fit, zero: f32) {
        let start = self.quads.len();
        self.quads.resize(start + quads_in(values.len()), [0; QUAD]);
        quantize(values, fit, self.quads[start..].as_flattened_mut());
        self.fits.push((fit.scale, zero as i32));
    }

    pub fn multiply(&mut self, matrix: &Matrix) {
        let (count, panels) = (self.fits.len(), matrix.panels.len());
        if self.sums.len() < panels * count {
            self.sums.resize(panels * count, [0; WIDTH]);
        }
        let panels = matrix.tiles.chunks_exact(quads_in(matrix.depth));
        for (panel, sums) in panels.zip(self.sums.chunks_exact_mut(count)) {
            (matrix.kernel.multiply)(panel, &self.quads, sums);
        }
    }

    /// Writes the product of row number `row`.
    pub fn read(&self, matrix: &Matrix, row: usize, product: &mut [f32]) {
        read(self, matrix, row, product);
    }

    pub fn wipe(&mut self) {
        self.quads.resize(self.quads.capacity(), [0; QUAD]);
        self.quads.fill([0; QUAD]);
        self.fits.fill((0.0, 0));
        self.sums.fill([0; WIDTH]);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn quantize(values: &[f32], fit: Fit, levels: &mut [u8]) {
    for (slot, &value) in levels.iter_mut().zip(values) {
        // This leaves the number in the lowest bits. A cast would saturate, and not be vectorized.
        *slot = (fit.level(value) + (1 << 23) as f32).to_bits() as u8;
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn read(rows: &Rows, matrix: &Matrix, row: usize, product: &mut [f32]) {
    let ((scale, zero), count) = (rows.fits[row], rows.fits.len());
    let zero = zero - matrix.kernel.lowered_by;
    for (number, (part, panel)) in product.chunks_mut(WIDTH).zip(&matrix.panels).enumerate() {
        let (sums, mut values) = (&rows.sums[number * count + row], [0.0; WIDTH]);
        for at in 0..WIDTH {
            let sum = (sums[at] - zero * panel.weight_sums[at]) as f32;
            values[at] = sum * (scale * panel.scales[at]) + panel.biases[at];
        }
        match part.first_chunk_mut() {
            Some(whole) => *whole = values,
            None => part.copy_from_slice(&values[..part.len()]),
        }
    }
}
