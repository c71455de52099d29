//! PrivUnit2: a point of the sphere, drawn more often from a cap around the true direction.

use ndarray::Array1;
use rand::{CryptoRng, RngExt};
use rand_distr::StandardNormal;
use statrs::function::beta::beta_reg;

use crate::chance::Chance;
use crate::epsilon::MARGIN;

/// No cap is smaller than e^-25 of the sphere, so that floats resolve it.
const MOST_CAP_LOG_ODDS: f64 = 25.0;
const SPLITS: u32 = 50;
/// A release keeps three decimals, and so none of the last bits, where rounding might show.
const RESOLUTION: f64 = 1e3;

#[derive(Clone)]
pub struct PrivUnit {
    dimensions: usize,
    /// The cap's share of the sphere.
    pub(super) cap: Chance,
    pub(super) is_in_cap: Chance,
}

fn unit(vector: Array1<f64>) -> Array1<f64> {
    let length = vector.dot(&vector).sqrt();
    if length.is_normal() {
        vector / length
    } else {
        Array1::from_shape_fn(vector.len(), |at| f64::from(at == 0))
    }
}

impl PrivUnit {
    /// Splits `epsilon` between the cap's size and its chance, where the release says most.
    pub fn new(epsilon: f64, dimensions: usize) -> Self {
        let epsilon = epsilon - MARGIN;
        let split = |step| {
            let for_cap = epsilon.min(MOST_CAP_LOG_ODDS) * f64::from(step) / f64::from(SPLITS);
            let [cap, is_in_cap] = [-for_cap, epsilon - for_cap].map(Chance::from_log_odds);
            let split = Self { dimensions, cap, is_in_cap };
            (split.signal(), split)
        };
        (0..=SPLITS).map(split).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are splits").1
    }

    /// In proportion to a release's mean cosine with the true direction.
    fn signal(&self) -> f64 {
        let (area, chance) = (self.cap.probability(), self.is_in_cap.probability());
        let rim = (1.0 - self.cosine_at(area).powi(2)).powf((self.dimensions - 1) as f64 / 2.0);
        rim * (chance / area - (1.0 - chance) / (1.0 - area))
    }

    /// The cosine at the rim of the cap that holds `area` of the sphere.
    fn cosine_at(&self, area: f64) -> f64 {
        let shape = (self.dimensions - 1) as f64 / 2.0;
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = (low + high) / 2.0;
            *if beta_reg(shape, shape, middle) < area { &mut low } else { &mut high } = middle;
        }
        1.0 - (low + high)
    }

    pub(super) fn worst_log_ratio(&self) -> f64 {
        (self.is_in_cap.log_odds() - self.cap.log_odds()).abs()
    }

    pub fn direction(values: &[f32]) -> Array1<f64> {
        unit(values.iter().copied().map(f64::from).collect())
    }

    pub fn randomize(&self, direction: &Array1<f64>, random: &mut dyn CryptoRng) -> Vec<f32> {
        let cap = self.cap.probability();
        let (from, to) = if self.is_in_cap.draw(random) { (0.0, cap) } else { (cap, 1.0) };
        let cosine = self.cosine_at(from + (to - from) * random.random::<f64>());
        let noise = Array1::from_shape_simple_fn(self.dimensions, || random.sample(StandardNormal));
        let across = unit(&noise - direction * direction.dot(&noise));
        let point = direction * cosine + across * (1.0 - cosine * cosine).sqrt();
        // Adding zero takes the sign from a negative zero.
        point.iter().map(|value| ((value * RESOLUTION).round() / RESOLUTION + 0.0) as f32).collect()
    }
}
