//! From an embedding to a release.

use ndarray::Array1;
use rand::CryptoRng;
use sha2::{Digest, Sha256};

use crate::learn::{index_of_largest, one_hot};
use crate::randomizer::{PrivUnit, Randomizer};
use crate::{Epsilon, Fit, Invalid, Mechanism, Release, Settings, Value, require};

/// A mechanism that is ready to run. It keeps nothing between releases.
pub struct Privatizer {
    mechanism: Mechanism,
    randomizer: Randomizer,
    true_epsilon: Epsilon,
    fit: Fit,
    encoding: String,
}

impl Privatizer {
    /// For embeddings of `width` values. With no `fit`, a fixed random projection stands in.
    pub fn new(settings: &Settings, fit: Option<Fit>, width: usize) -> Result<Self, Invalid> {
        let Settings { mechanism, max_true_epsilon, .. } = *settings;
        let dimensions = settings.dimensions_with(fit.as_ref())?;
        let randomizer = settings.randomizer(dimensions)?;
        let true_epsilon = randomizer.true_epsilon();
        require!(
            true_epsilon <= max_true_epsilon,
            "with these settings {mechanism} has a true epsilon of {true_epsilon}, which is over \
             max-true-epsilon ({max_true_epsilon})"
        );
        let fit = fit.unwrap_or_else(|| Fit::fixed_projection(dimensions, width));
        let fitted = fit.map.inputs();
        require!(fitted == width, "the fit is for embeddings of {fitted} values, not {width}");
        let bits = if matches!(randomizer, Randomizer::Bitwise(_)) { settings.bits } else { 0 };
        let hash = Sha256::new_with_prefix(fit.map.bytes())
            .chain_update(format!("{mechanism} {bits}\n{}", fit.names.join("\n")));
        let encoding = format!("{:x}", hash.finalize())[..12].to_owned();
        Ok(Self { mechanism, randomizer, true_epsilon, fit, encoding })
    }

    /// The most that one release can leak.
    pub fn true_epsilon(&self) -> Epsilon {
        self.true_epsilon
    }

    /// Panics if `embedding` has another width than was promised.
    pub fn release(&self, embedding: &[f32], random: &mut dyn CryptoRng) -> Release {
        let values = self.fit.map.apply(embedding);
        let value = match &self.randomizer {
            Randomizer::Bitwise(bitwise) => {
                let bits = bitwise.randomize(&bitwise.encode(&values), random);
                Value::Text(bits.into_iter().map(|bit| char::from(b'0' + u8::from(bit))).collect())
            }
            Randomizer::PrivUnit(priv_unit) => {
                Value::Direction(priv_unit.randomize(&PrivUnit::direction(&values), random))
            }
            Randomizer::Response(response) => {
                let choice = response.randomize(index_of_largest(&values), random);
                Value::Text(self.fit.names[choice].clone())
            }
        };
        let Self { mechanism, true_epsilon, .. } = *self;
        Release { mechanism, true_epsilon, encoding: self.encoding.clone(), value, label: None }
    }

    /// For measuring attacks: what is randomized of `embedding`. **It is not private.**
    pub fn secret(&self, embedding: &[f32]) -> Array1<f32> {
        let values = self.fit.map.apply(embedding);
        match &self.randomizer {
            Randomizer::Bitwise(bitwise) => {
                bitwise.encode(&values).into_iter().map(f32::from).collect()
            }
            Randomizer::PrivUnit(_) => PrivUnit::direction(&values).mapv(|value| value as f32),
            Randomizer::Response(_) => one_hot(Some(index_of_largest(&values)), values.len()),
        }
    }

    /// For measuring attacks: the [`Self::secret`] whose dot product with this is largest is the
    /// likeliest source of `value`, which this privatizer released.
    pub fn evidence(&self, value: &Value) -> Array1<f32> {
        match (&self.randomizer, value) {
            (_, Value::Direction(point)) => point.iter().copied().collect(),
            (Randomizer::Bitwise(bitwise), Value::Text(bits)) => {
                let weight = |(at, bit)| bitwise.evidence(at)[usize::from(bit == b'1')] as f32;
                bits.bytes().enumerate().map(weight).collect()
            }
            (_, Value::Text(name)) => {
                one_hot(self.fit.names.iter().position(|known| known == name), self.fit.names.len())
            }
        }
    }
}
