//! The server's side: learns labels from releases.

use ndarray::{Array1, Array2};
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde::{Deserialize, Serialize};

use crate::learn::{Labels, Network, one_hot, stacked};
use crate::{Invalid, Mechanism, Release, Value, require, versioned};

/// How releases become a network's inputs.
#[derive(Serialize, Deserialize)]
struct Inputs {
    encoding: String,
    /// The labels or words that training met.
    vocabulary: Vec<String>,
}

fn word(release: &Release) -> Option<&String> {
    match (release.mechanism, &release.value) {
        (Mechanism::Label | Mechanism::Codebook, Value::Text(word)) => Some(word),
        _ => None,
    }
}

impl Inputs {
    fn of(&self, release: &Release) -> Result<Array1<f32>, Invalid> {
        let (found, expected) = (&release.encoding, &self.encoding);
        require!(
            found == expected,
            "a release has the encoding {found:?}, not {expected:?}: it was made with another \
             mechanism, fit or size"
        );
        Ok(match (&release.value, word(release)) {
            (_, Some(word)) => {
                one_hot(self.vocabulary.binary_search(word).ok(), self.vocabulary.len())
            }
            (Value::Text(bits), None) => {
                require!(bits.bytes().all(|bit| b"01".contains(&bit)), "a value is not 0s and 1s");
                bits.bytes().map(|bit| f32::from(bit - b'0')).collect()
            }
            (Value::Direction(point), None) => {
                require!(point.iter().all(|x| x.abs() <= 1.0), "a value is not a unit vector");
                point.iter().copied().collect()
            }
        })
    }
}

/// Lyu et al.'s classifier: one hidden layer of 128, trained with dropout.
#[derive(Serialize, Deserialize)]
pub struct Classifier {
    inputs: Inputs,
    labels: Vec<String>,
    layers: Network,
}

impl Classifier {
    /// Every release needs a label. The same releases give the same classifier.
    pub fn train(releases: &[Release]) -> Result<Self, Invalid> {
        let labels: Option<Vec<_>> = releases.iter().map(|release| release.label.clone()).collect();
        let labels = Labels::new(&labels.ok_or(Invalid("a release has no label".into()))?)?;
        let mut vocabulary: Vec<_> = releases.iter().filter_map(word).cloned().collect();
        vocabulary.sort();
        vocabulary.dedup();
        let inputs = Inputs { encoding: releases[0].encoding.clone(), vocabulary };
        let rows: Result<Vec<_>, _> = releases.iter().map(|release| inputs.of(release)).collect();
        let rows: Array2<f32> = stacked(&rows?)?;
        let layers = Network::with_hidden_layer(&rows, &labels, &mut StdRng::seed_from_u64(0));
        Ok(Self { inputs, labels: labels.names, layers })
    }

    /// The likeliest label.
    pub fn predict(&self, release: &Release) -> Result<&str, Invalid> {
        Ok(&self.labels[self.layers.predict(self.inputs.of(release)?.view())?])
    }

    /// One line, with no line feed.
    pub fn to_json(&self) -> String {
        versioned::write(self)
    }

    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self, Invalid> {
        let classifier: Self = versioned::read(text, "a classifier")?;
        require!(
            classifier.layers.scores(classifier.labels.len()),
            "its layers do not fit together"
        );
        Ok(classifier)
    }
}
