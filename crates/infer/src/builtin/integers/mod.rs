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

/// The columns of a panel.
const WIDTH: usize = 32;
/// The products that one instruction adds up.
const QUAD: usize = 4;
/// With more rows, a sum could overflow.
const MOST_DEPTH: usize = 1 << 15;

/// Four rows of a panel, column by column.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Tile([[i8; QUAD]; WIDTH]);

type Quad = [u8; QUAD];
type Sums = [i32; WIDTH];

/// Multiplies a panel by rows of as many quads as it has tiles, and writes each row's sums.
type Kernel = fn(panel: &[Tile], rows: &[Quad], sums: &mut [Sums]);

/// Those that suit this processor and weights up to `largest`, fastest first.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn kernels(largest: u8) -> impl Iterator<Item = Kernel> {
    let kernels = [
        #[cfg(target_arch = "x86_64")]
        x86_64::vnni(),
        #[cfg(target_arch = "x86_64")]
        x86_64::avx2(largest),
        #[cfg(target_arch = "aarch64")]
        aarch64::neon(),
        Some(portable as Kernel),
    ];
    kernels.into_iter().flatten()
}

fn portable(panel: &[Tile], rows: &[Quad], sums: &mut [Sums]) {
    for (row, sums) in rows.chunks_exact(panel.len()).zip(sums) {
        // Summing each lane by itself leaves nothing to shuffle until the end.
        let mut lanes = [[0i32; QUAD]; WIDTH];
        for (Tile(tile), quad) in panel.iter().zip(row) {
            for (lanes, weights) in lanes.iter_mut().zip(tile) {
                for at in 0..QUAD {
                    lanes[at] += i32::from(i16::from(weights[at]) * i16::from(quad[at]));
                }
            }
        }
        *sums = lanes.map(|lanes| lanes.iter().sum());
    }
}

pub struct Matrix {
    pub depth: usize,
    pub columns: usize,
    tiles: Vec<Tile>,
    column_sums: Vec<Sums>,
    kernel: Kernel,
}

impl Matrix {
    /// `weights` are signed bytes, in rows of `columns`.
    pub fn new(weights: &[u8], columns: usize) -> Result<Self, String> {
        let depth = weights.len() / columns;
        if depth > MOST_DEPTH {
            return Err(format!("a matrix has over {MOST_DEPTH} rows"));
        }
        let (quads, panels) = (depth.div_ceil(QUAD), columns.div_ceil(WIDTH));
        let mut tiles = vec![Tile([[0; QUAD]; WIDTH]); panels * quads];
        let mut column_sums = vec![[0; WIDTH]; panels];
        for (line, row) in weights.chunks_exact(columns).enumerate() {
            for (panel, (part, sums)) in row.chunks(WIDTH).zip(&mut column_sums).enumerate() {
                let Tile(tile) = &mut tiles[panel * quads + line / QUAD];
                for ((quad, sum), weight) in tile.iter_mut().zip(sums).zip(part) {
                    quad[line % QUAD] = weight.cast_signed();
                    *sum += i32::from(weight.cast_signed());
                }
            }
        }
        let largest = weights.iter().fold(0, |most, w| w.cast_signed().unsigned_abs().max(most));
        let kernel = kernels(largest).next().expect("one is portable");
        #[cfg(target_feature = "simd128")]
        let kernel = wasm32::repack(&mut tiles, largest).unwrap_or(kernel);
        Ok(Self { depth, columns, tiles, column_sums, kernel })
    }
}

/// Rows on their way through a matrix. Its memory is used again for the next one.
#[derive(Default)]
pub struct Rows {
    quads: Vec<Quad>,
    zeros: Vec<i32>,
    /// By panel, and then by row.
    sums: Vec<Sums>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.quads.clear();
        self.zeros.clear();
    }

    /// Adds a row of whole numbers from 0 to 255, among which `zero` stands for 0.
    pub fn push(&mut self, levels: &[f32], zero: f32) {
        // This leaves the number in the lowest bits. A cast would saturate, and not be vectorized.
        let byte = |level: f32| (level + (1 << 23) as f32).to_bits() as u8;
        let start = self.quads.len();
        self.quads.resize(start + levels.len().div_ceil(QUAD), [0; QUAD]);
        let slots = self.quads[start..].as_flattened_mut().iter_mut();
        slots.zip(levels).for_each(|(slot, &level)| *slot = byte(level));
        self.zeros.push(byte(zero).into());
    }

    pub fn multiply(&mut self, matrix: &Matrix) {
        let (count, panels) = (self.zeros.len(), matrix.column_sums.len());
        if self.sums.len() < panels * count {
            self.sums.resize(panels * count, [0; WIDTH]);
        }
        let panels = matrix.tiles.chunks_exact(matrix.depth.div_ceil(QUAD));
        for (panel, sums) in panels.zip(self.sums.chunks_exact_mut(count)) {
            (matrix.kernel)(panel, &self.quads, sums);
        }
    }

    /// Writes the product of row number `row`.
    pub fn read(&self, matrix: &Matrix, row: usize, product: &mut [f32]) {
        read(self, matrix, row, product);
    }

    pub fn wipe(&mut self) {
        self.quads.resize(self.quads.capacity(), [0; QUAD]);
        self.quads.fill([0; QUAD]);
        self.zeros.fill(0);
        self.sums.fill([0; WIDTH]);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn read(rows: &Rows, matrix: &Matrix, row: usize, product: &mut [f32]) {
    let (zero, sums) = (rows.zeros[row], rows.sums[row..].iter().step_by(rows.zeros.len()));
    let mut parts = sums.zip(&matrix.column_sums).map(|(sums, column_sums)| -> [f32; WIDTH] {
        std::array::from_fn(|column| (sums[column] - zero * column_sums[column]) as f32)
    });
    let (whole, rest) = product.as_chunks_mut();
    whole.iter_mut().zip(&mut parts).for_each(|(slots, part)| *slots = part);
    rest.iter_mut().zip(parts.flatten()).for_each(|(slot, value)| *slot = value);
}
