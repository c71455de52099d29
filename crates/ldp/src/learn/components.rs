//! The span of the first principal components, by orthogonal iteration.

use ndarray::{Array2, Axis};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::{Affine, mean_row, normalize};
use crate::{Invalid, require};

const ITERATIONS: usize = 60;

pub fn principal_components(
    rows: &Array2<f32>,
    count: usize,
    random: &mut impl Rng,
) -> Result<Affine, Invalid> {
    let mean = mean_row(rows);
    let centred = rows - &mean;
    let scatter = centred.t().dot(&centred);
    let total = scatter.diag().sum();
    require!(total > 1e-6, "the sentences are all alike");
    // The ridge keeps the axes apart where the rows span fewer dimensions.
    let scatter = scatter / total + Array2::<f32>::eye(mean.len()) * 1e-4;
    let mut noise = |shape| Array2::from_shape_simple_fn(shape, || random.sample(StandardNormal));
    let axes =
        (0..ITERATIONS).fold(noise((count, mean.len())), |axes, _| orthonormal(axes.dot(&scatter)));
    // The bitwise mechanisms treat all values alike, so no few should hold most of the variance.
    let turned = orthonormal(noise((count, count))).dot(&axes);
    Ok(Affine::unbiased(turned).after_scaling(&mean, 1.0))
}

fn orthonormal(mut axes: Array2<f32>) -> Array2<f32> {
    for index in 0..axes.nrows() {
        let (earlier, mut later) = axes.view_mut().split_at(Axis(0), index);
        let mut axis = later.row_mut(0);
        for other in earlier.rows() {
            let shared = axis.dot(&other);
            axis.scaled_add(-shared, &other);
        }
        normalize(axis);
    }
    axes
}
