//! What leaves the device.

use serde::{Deserialize, Serialize};

use crate::{Epsilon, Invalid, Mechanism, versioned};

/// A randomized embedding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// A label, a codebook's word, or bits written as `0` and `1`.
    Text(String),
    /// A unit vector.
    Direction(Vec<f32>),
}

/// One utterance's message. Only `value` depends on what was said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Release {
    /// What randomized it.
    pub mechanism: Mechanism,
    /// The most that it leaks.
    pub true_epsilon: Epsilon,
    /// Equal in releases whose values mean the same: a hash of the fit and the sizes.
    pub encoding: String,
    /// The randomized embedding.
    pub value: Value,
    /// For training a server's classifier. It is not protected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl Release {
    /// One line, with no line feed.
    pub fn to_json(&self) -> String {
        versioned::write(self)
    }

    /// Reads what [`Self::to_json`] wrote.
    pub fn from_json(line: &str) -> Result<Self, Invalid> {
        versioned::read(line, "a release")
    }
}
