//! Spherical k-means.

use ndarray::{Array2, Axis};
use rand::Rng;

use super::{index_of_largest, normalize};

const ITERATIONS: usize = 25;

/// The rows nearest to the centres of `count` clusters. `rows` are unit vectors.
pub fn representatives(rows: &Array2<f32>, count: usize, random: &mut impl Rng) -> Vec<usize> {
    if rows.nrows() <= count {
        return (0..rows.nrows()).collect();
    }
    let nearest = |from: &Array2<f32>, among: &Array2<f32>| -> Vec<usize> {
        from.dot(&among.t()).rows().into_iter().map(index_of_largest).collect()
    };
    let first = rand::seq::index::sample(random, rows.nrows(), count).into_vec();
    let mut centres = rows.select(Axis(0), &first);
    for _ in 0..ITERATIONS {
        // A cluster that is left empty stays where it was.
        let mut sums = &centres * 1e-3;
        for (row, cluster) in rows.rows().into_iter().zip(nearest(rows, &centres)) {
            sums.row_mut(cluster).scaled_add(1.0, &row);
        }
        sums.rows_mut().into_iter().for_each(normalize);
        centres = sums;
    }
    let mut chosen = nearest(&centres, rows);
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}
