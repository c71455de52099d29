//! The variants of an adversarial pack.

use serde::Deserialize;

/// What the content code was trained to hide from a classifier.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Attribute {
    /// Who is speaking.
    Speaker,
    /// The speaker's sex.
    #[default]
    Gender,
    /// The speaker's accent.
    Accent,
}
