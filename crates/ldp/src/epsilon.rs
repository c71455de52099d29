//! Privacy loss, counted so that no rounding ever understates it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Invalid, require};

const UNITS: f64 = 1e6;
/// Far above the rounding errors of the longest sum of logarithms.
const SLACK: f64 = 2e-8;
/// Mechanisms aim this far under what is asked for, so that rounding up gives just that.
pub(crate) const MARGIN: f64 = 1e-7;
/// Up to here, a float holds every millionth.
const LARGEST: f64 = 1e9;

/// An epsilon in whole millionths, so that sums are exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Epsilon(u64);

impl Epsilon {
    /// The largest that can be counted.
    pub const MAX: Self = Self((LARGEST * UNITS) as u64);

    pub(crate) fn above(computed: f64) -> Self {
        assert!(computed.is_finite(), "no chance is zero or one");
        Self(((computed + SLACK + computed * 1e-11) * UNITS).ceil() as u64)
    }

    /// The loss of `count` releases.
    pub fn times(self, count: usize) -> Self {
        Self(self.0.saturating_mul(count as u64))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl TryFrom<f64> for Epsilon {
    type Error = Invalid;

    fn try_from(value: f64) -> Result<Self, Invalid> {
        require!((0.0..=LARGEST).contains(&value), "{value} is not an epsilon from 0 to {LARGEST}");
        Ok(Self((value * UNITS).round() as u64))
    }
}

impl std::str::FromStr for Epsilon {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.parse::<f64>().map_err(|error| Invalid(error.to_string()))?.try_into()
    }
}

impl From<Epsilon> for f64 {
    fn from(epsilon: Epsilon) -> Self {
        epsilon.0 as f64 / UNITS
    }
}

impl fmt::Display for Epsilon {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        f64::from(*self).fmt(formatter)
    }
}
