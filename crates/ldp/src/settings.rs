//! What a user chooses.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::randomizer::{Bitwise, PrivUnit, Randomizer, Response};
use crate::{Epsilon, Fit, FitKind, Invalid, require};

/// A way to randomize an embedding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// PrivUnit2 (Bhowmick et al., 2018) on the direction of a public projection.
    #[default]
    PrivUnit,
    /// Randomized response on the label that a public model gives.
    Label,
    /// Randomized response on the nearest word of a public codebook.
    Codebook,
    /// Symmetric unary encoding.
    Sue,
    /// Optimized unary encoding.
    Oue,
    /// Lyu et al.'s optimized multiple encoding, which can leak far more than its `epsilon`.
    Ome,
}

impl Mechanism {
    /// Every mechanism.
    pub const ALL: [Self; 6] =
        [Self::PrivUnit, Self::Label, Self::Codebook, Self::Sue, Self::Oue, Self::Ome];

    /// As in releases, properties and options.
    pub fn name(self) -> &'static str {
        match self {
            Self::PrivUnit => "privunit",
            Self::Label => "label",
            Self::Codebook => "codebook",
            Self::Sue => "sue",
            Self::Oue => "oue",
            Self::Ome => "ome",
        }
    }

    fn fit_kind(self) -> FitKind {
        match self {
            Self::Label => FitKind::Labels,
            Self::Codebook => FitKind::Codebook,
            Self::PrivUnit | Self::Sue | Self::Oue | Self::Ome => FitKind::Projection,
        }
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A mechanism and its parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// How to randomize.
    pub mechanism: Mechanism,
    /// The mechanism's own parameter, which for OME is no bound.
    pub epsilon: f64,
    /// OME's randomization factor.
    pub lambda: f64,
    /// How many values are randomized. Otherwise the fit's number, or the mechanism's usual one.
    pub dimensions: Option<usize>,
    /// The bits that SUE, OUE and OME spend on each value.
    pub bits: usize,
    /// A mechanism that leaks more in one release is refused.
    pub max_true_epsilon: Epsilon,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mechanism: Mechanism::default(),
            epsilon: 4.0,
            lambda: 1.0,
            dimensions: None,
            bits: 11,
            max_true_epsilon: Epsilon::try_from(10.0).expect("it is in range"),
        }
    }
}

impl Settings {
    /// The most that one release can leak.
    pub fn true_epsilon(&self, fit: Option<&Fit>) -> Result<Epsilon, Invalid> {
        Ok(self.randomizer(self.dimensions_with(fit)?)?.true_epsilon())
    }

    pub(crate) fn dimensions_with(&self, fit: Option<&Fit>) -> Result<usize, Invalid> {
        let (mechanism, needed) = (self.mechanism, self.mechanism.fit_kind());
        let Some(fit) = fit else {
            require!(needed == FitKind::Projection, "{}", self.lacks_fit());
            let usual = if mechanism == Mechanism::PrivUnit { 8 } else { 50 };
            return Ok(self.dimensions.unwrap_or(usual));
        };
        require!(fit.kind == needed, "{mechanism} needs a {needed}, and the fit is a {}", fit.kind);
        let fitted = fit.map.outputs();
        let asked = self.dimensions.unwrap_or(fitted);
        require!(asked == fitted, "dimensions is {asked}, and the fit has {fitted}");
        Ok(fitted)
    }

    fn lacks_fit(&self) -> String {
        let (mechanism, needed) = (self.mechanism, self.mechanism.fit_kind());
        format!("{mechanism} needs a fit: make a {needed} with `speech-privacy text fit`")
    }

    pub(crate) fn randomizer(&self, dimensions: usize) -> Result<Randomizer, Invalid> {
        let Self { mechanism, epsilon, lambda, bits, .. } = *self;
        let fewest =
            2 - usize::from(matches!(mechanism, Mechanism::Sue | Mechanism::Oue | Mechanism::Ome));
        require!((0.001..=1e4).contains(&epsilon), "epsilon must be from 0.001 to 10000");
        require!((0.001..=1e4).contains(&lambda), "lambda must be from 0.001 to 10000");
        require!((2..=32).contains(&bits), "bits must be from 2 to 32");
        require!(
            (fewest..=Fit::MOST_OUTPUTS).contains(&dimensions),
            "{mechanism} needs from {fewest} to {} dimensions",
            Fit::MOST_OUTPUTS
        );
        Ok(match mechanism {
            Mechanism::PrivUnit => Randomizer::PrivUnit(PrivUnit::new(epsilon, dimensions)),
            Mechanism::Label | Mechanism::Codebook => {
                Randomizer::Response(Response::new(epsilon, dimensions))
            }
            Mechanism::Sue => Randomizer::Bitwise(Bitwise::sue(epsilon, dimensions, bits)),
            Mechanism::Oue => Randomizer::Bitwise(Bitwise::oue(epsilon, dimensions, bits)),
            Mechanism::Ome => Randomizer::Bitwise(Bitwise::ome(epsilon, lambda, dimensions, bits)),
        })
    }
}
