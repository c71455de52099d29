//! Randomized response: the true choice, or else any other.

use rand::CryptoRng;
use rand::distr::{Distribution, Uniform};

use crate::chance::Chance;
use crate::epsilon::MARGIN;

#[derive(Clone)]
pub struct Response {
    pub(super) choices: usize,
    pub(super) is_truthful: Chance,
}

impl Response {
    pub fn new(epsilon: f64, choices: usize) -> Self {
        let log_odds = epsilon - MARGIN - ((choices - 1) as f64).ln();
        Self { choices, is_truthful: Chance::from_log_odds(log_odds) }
    }

    pub(super) fn worst_log_ratio(&self) -> f64 {
        (self.is_truthful.log_odds() + ((self.choices - 1) as f64).ln()).abs()
    }

    pub fn randomize(&self, choice: usize, random: &mut dyn CryptoRng) -> usize {
        // `Uniform` rejects, and so is exact; `random_range` is not.
        let step = Uniform::new(1, self.choices).expect("there are two choices").sample(random);
        (choice + step * usize::from(!self.is_truthful.draw(random))) % self.choices
    }
}
