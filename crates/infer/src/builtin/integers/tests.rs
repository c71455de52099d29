use super::{Fit, Matrix, Rows, kernels};

/// Checks every kernel of this processor against the sums as a textbook has them.
fn check(weights: &[i8], columns: usize, rows: &[(Vec<u8>, u8)]) {
    let largest = weights.iter().map(|weight| weight.unsigned_abs()).max().unwrap();
    for kernel in kernels(largest) {
        let matrix = Matrix::for_kernel(kernel, bytemuck::cast_slice(weights), columns);
        let mut pending = Rows::default();
        for (levels, zero) in rows {
            let levels: Vec<_> = levels.iter().map(|&level| level.into()).collect();
            pending.push(&levels, Fit::LEVELS, f32::from(*zero));
        }
        pending.multiply(&matrix);
        for (row, (levels, zero)) in rows.iter().enumerate() {
            let mut product = vec![0.0; columns];
            pending.read(&matrix, row, &mut product);
            for (column, found) in product.into_iter().enumerate() {
                let terms = levels.iter().zip(weights[column..].iter().step_by(columns));
                let sum: i32 =
                    terms.map(|(&l, &w)| (i32::from(l) - i32::from(*zero)) * i32::from(w)).sum();
                assert_eq!(found, sum as f32, "row {row}, column {column}");
            }
        }
    }
}

#[test]
fn every_kernel_is_exact_at_any_size() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 1..=9 {
        let (depth, columns) = (random.usize(1..200), random.usize(1..100));
        let weights: Vec<_> = (0..depth * columns).map(|_| random.i8(-63..=63)).collect();
        let row = |_| ((0..depth).map(|_| random.u8(..)).collect(), random.u8(..));
        check(&weights, columns, &(0..count).map(row).collect::<Vec<_>>());
    }
}

#[test]
fn the_largest_weights_do_not_saturate() {
    for weight in [-128, -65, -64, 64, 65, 127] {
        check(&[weight; 64 * 3], 3, &[(vec![255; 64], 0), (vec![0; 64], 255)]);
    }
}
