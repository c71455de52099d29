//! Softmax classifiers, trained with Adam.

use ndarray::{Array, Array2, ArrayView1, Axis, Dimension, Zip};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::{Affine, Labels, index_of_largest, mean_row};
use crate::{Invalid, require};

const HIDDEN_UNITS: usize = 128;
const DROPOUT: f32 = 0.5;
const BATCH: usize = 64;
const EPOCHS: usize = 15;
const FEWEST_STEPS: usize = 300;
const LEARNING_RATE: f32 = 4e-3;
/// The precision of a normal prior on the weights, for inputs of unit variance.
const LINEAR_PRIOR: f32 = 100.0;
/// With a hidden layer it grows with the inputs, of which most are noise in a wide release.
const PRIOR_AN_INPUT: f32 = 0.06;

/// Layers with rectifiers between them.
#[derive(Serialize, Deserialize)]
pub struct Network(Vec<Affine>);

struct Moments<D: Dimension>(Array<f32, D>, Array<f32, D>);

impl<D: Dimension> Moments<D> {
    fn like(values: &Array<f32, D>) -> Self {
        Self(Array::zeros(values.raw_dim()), Array::zeros(values.raw_dim()))
    }

    fn descend(&mut self, values: &mut Array<f32, D>, gradient: &Array<f32, D>, rate: f32) {
        let all = Zip::from(values).and(gradient).and(&mut self.0).and(&mut self.1);
        all.for_each(|value, &gradient, first, second| {
            *first += 0.1 * (gradient - *first);
            *second += 0.01 * (gradient * gradient + 1e-16 - *second);
            *value -= rate * *first / second.sqrt();
        });
    }
}

/// The gradient of the mean cross-entropy with respect to `scores`.
fn softmax_gradient(mut scores: Array2<f32>, truths: impl Iterator<Item = usize>) -> Array2<f32> {
    for (mut row, truth) in scores.rows_mut().into_iter().zip(truths) {
        let largest = row[index_of_largest(&row)];
        row.mapv_inplace(|score| (score - largest).max(-30.0).exp());
        row /= row.sum();
        row[truth] -= 1.0;
    }
    scores / BATCH as f32
}

impl Network {
    pub(crate) fn linear(rows: &Array2<f32>, labels: &Labels, random: &mut impl Rng) -> Affine {
        let layer = Affine::unbiased(Array2::zeros((labels.names.len(), rows.ncols())));
        Self(vec![layer]).trained(rows, labels, LINEAR_PRIOR, random).0.remove(0)
    }

    /// One hidden layer of 128, trained with dropout.
    pub fn with_hidden_layer(rows: &Array2<f32>, labels: &Labels, random: &mut impl Rng) -> Self {
        let layers =
            [(HIDDEN_UNITS, rows.ncols()), (labels.names.len(), HIDDEN_UNITS)].map(|shape| {
                let weight = || random.sample::<f32, _>(StandardNormal) / (shape.1 as f32).sqrt();
                Affine::unbiased(Array2::from_shape_simple_fn(shape, weight))
            });
        Self(layers.into()).trained(
            rows,
            labels,
            PRIOR_AN_INPUT * rows.ncols().min(1000) as f32,
            random,
        )
    }

    fn trained(
        mut self,
        rows: &Array2<f32>,
        labels: &Labels,
        prior: f32,
        random: &mut impl Rng,
    ) -> Self {
        let (count, mean) = (rows.nrows(), mean_row(rows));
        let centred = rows - &mean;
        let scale = 1.0 / (centred.pow2().mean().unwrap_or_default().sqrt() + 1e-4);
        let mut moments: Vec<_> = self
            .0
            .iter()
            .map(|layer| (Moments::like(&layer.weights), Moments::like(&layer.bias)))
            .collect();
        let steps = FEWEST_STEPS.max(EPOCHS * count / BATCH);
        for step in 0..steps {
            let batch: Vec<usize> = (0..BATCH).map(|_| random.random_range(0..count)).collect();
            let mut inputs =
                self.inputs_with_dropout(centred.select(Axis(0), &batch) * scale, random);
            let scores = inputs.pop().expect("the last layer has an output");
            let mut gradient = softmax_gradient(scores, batch.iter().map(|&at| labels.indices[at]));
            let rate = LEARNING_RATE * (1.0 - step as f32 / steps as f32);
            for (index, (layer, moments)) in self.0.iter_mut().zip(&mut moments).enumerate().rev() {
                let mut for_weights = gradient.t().dot(&inputs[index]);
                for_weights.scaled_add(prior / count as f32, &layer.weights);
                moments.1.descend(&mut layer.bias, &gradient.sum_axis(Axis(0)), rate);
                if index > 0 {
                    let passed = inputs[index].mapv(|unit| f32::from(unit > 0.0) / (1.0 - DROPOUT));
                    gradient = gradient.dot(&layer.weights) * passed;
                }
                moments.0.descend(&mut layer.weights, &for_weights, rate);
            }
        }
        self.0[0] = self.0[0].clone().after_scaling(&mean, scale);
        self
    }

    /// Each layer's input, and then the scores.
    fn inputs_with_dropout(&self, batch: Array2<f32>, random: &mut impl Rng) -> Vec<Array2<f32>> {
        let mut inputs = vec![batch];
        for (index, layer) in self.0.iter().enumerate() {
            let mut output = layer.apply_to_rows(&inputs[index]);
            if index + 1 < self.0.len() {
                let mut kept = || f32::from(random.random::<f32>() >= DROPOUT) / (1.0 - DROPOUT);
                output.mapv_inplace(|unit| unit.max(0.0) * kept());
            }
            inputs.push(output);
        }
        inputs
    }

    /// Whether the layers fit each other, and score this many labels.
    pub(crate) fn scores(&self, labels: usize) -> bool {
        self.0.windows(2).all(|pair| pair[0].outputs() == pair[1].inputs())
            && self.0.last().is_some_and(|layer| layer.outputs() == labels)
    }

    /// The index of the likeliest label.
    pub fn predict(&self, input: ArrayView1<f32>) -> Result<usize, Invalid> {
        let (found, expected) = (input.len(), self.0[0].inputs());
        require!(found == expected, "a value has {found} parts, not {expected}");
        let scores = self.0[1..].iter().fold(self.0[0].apply(input), |units, layer| {
            layer.apply(&units.into_iter().map(|unit| unit.max(0.0)).collect::<Vec<_>>())
        });
        Ok(index_of_largest(&scores))
    }
}
