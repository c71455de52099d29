//! Rounds published weights to bytes.

/// Seven bits, since AVX2's 8-bit products saturate with eight.
const LARGEST_LEVEL: f32 = 63.0;

/// A matrix in bytes, with a scale for each of its rows as they were published.
pub struct Levels {
    /// Row after row.
    pub levels: Vec<i8>,
    /// What one level is worth.
    pub scales: Vec<f32>,
}

impl Levels {
    /// `values` are little-endian floats, in rows of `depth`.
    pub fn of(values: &[[u8; 4]], depth: usize) -> Self {
        let (mut levels, mut scales) = (Vec::with_capacity(values.len()), Vec::new());
        for row in values.chunks(depth) {
            let row = row.iter().copied().map(f32::from_le_bytes);
            let scale = row.clone().map(f32::abs).fold(1e-12, f32::max) / LARGEST_LEVEL;
            levels.extend(row.map(|value| (value / scale + 0.5f32.copysign(value)) as i8));
            scales.push(scale);
        }
        Self { levels, scales }
    }

    /// With each row as a column, as a product takes them.
    pub fn turned(&self) -> Vec<i8> {
        let (columns, mut turned) = (self.scales.len(), vec![0; self.levels.len()]);
        let depth = self.levels.len() / columns;
        // In strips, so that the writes stay in the cache.
        for (strip, rows) in self.levels.chunks(64 * depth).enumerate() {
            for (at, line) in turned.chunks_mut(columns).enumerate() {
                let slots = line[64 * strip..].iter_mut();
                slots.zip(rows.chunks(depth)).for_each(|(slot, row)| *slot = row[at]);
            }
        }
        turned
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_matrix_is_rounded_row_by_row_and_turned() {
        let weights = [63.0, 1.0, 2.0, 2.6, -10.0, 20.0, 30.0, -630.0].map(f32::to_le_bytes);
        let rounded = super::Levels::of(&weights, 4);
        assert_eq!(rounded.scales, [1.0, 10.0]);
        assert_eq!(rounded.turned(), [63, -1, 1, 2, 2, 3, 3, -63]);
    }
}
