//! A matrix and a bias.

use ndarray::{Array1, Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::{mean_row, stacked};
use crate::{Invalid, require};

#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Affine {
    /// A row for each output.
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    weights: Vec<Vec<f32>>,
    bias: Vec<f32>,
}

impl From<Affine> for Stored {
    fn from(Affine { weights, bias }: Affine) -> Self {
        Self {
            weights: weights.outer_iter().map(|row| row.to_vec()).collect(),
            bias: bias.to_vec(),
        }
    }
}

impl TryFrom<Stored> for Affine {
    type Error = Invalid;

    fn try_from(Stored { weights, bias }: Stored) -> Result<Self, Invalid> {
        require!(weights.len() == bias.len(), "the weights and the bias differ in length");
        require!(
            weights.iter().flatten().chain(&bias).all(|x| x.is_finite()),
            "a weight is not finite"
        );
        let rows: Vec<_> = weights.into_iter().map(Array1::from).collect();
        Ok(Self { weights: stacked(&rows)?, bias: bias.into() })
    }
}

impl Affine {
    pub fn unbiased(weights: Array2<f32>) -> Self {
        Self { bias: Array1::zeros(weights.nrows()), weights }
    }

    pub fn inputs(&self) -> usize {
        self.weights.ncols()
    }

    pub fn outputs(&self) -> usize {
        self.weights.nrows()
    }

    pub fn apply<'a>(&self, input: impl Into<ArrayView1<'a, f32>>) -> Vec<f32> {
        (self.weights.dot(&input.into()) + &self.bias).to_vec()
    }

    pub fn apply_to_rows(&self, rows: &Array2<f32>) -> Array2<f32> {
        rows.dot(&self.weights.t()) + &self.bias
    }

    /// The same map, for inputs that have not yet had `mean` taken away and `scale` applied.
    pub fn after_scaling(self, mean: &Array1<f32>, scale: f32) -> Self {
        let weights = self.weights * scale;
        Self { bias: self.bias - weights.dot(mean), weights }
    }

    /// With outputs that sum to zero.
    pub fn centred(self) -> Self {
        let mean_bias = self.bias.mean().unwrap_or_default();
        Self { weights: &self.weights - mean_row(&self.weights), bias: self.bias - mean_bias }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.weights.iter().chain(&self.bias).flat_map(|value| value.to_le_bytes()).collect()
    }
}
