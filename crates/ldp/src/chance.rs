//! Probabilities that are drawn exactly.

use rand::CryptoRng;

const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

/// A whole number of parts in 2^64, and never none or all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chance(u64);

impl Chance {
    /// Rounds toward one half. The rarer outcome is computed, since floats are finest near zero.
    pub fn from_log_odds(log_odds: f64) -> Self {
        let rarer = Self(((TWO_TO_THE_64 / (1.0 + log_odds.abs().exp())).ceil() as u64).max(1));
        if log_odds > 0.0 { rarer.complement() } else { rarer }
    }

    pub fn complement(self) -> Self {
        Self(self.0.wrapping_neg())
    }

    pub fn probability(self) -> f64 {
        self.0 as f64 / TWO_TO_THE_64
    }

    /// The logarithm of how much likelier this is than `other`.
    pub fn log_ratio(self, other: Self) -> f64 {
        (self.0 as f64 / other.0 as f64).ln()
    }

    pub fn log_odds(self) -> f64 {
        self.log_ratio(self.complement())
    }

    pub fn draw(self, random: &mut dyn CryptoRng) -> bool {
        random.next_u64() < self.0
    }

    /// A draw in each bit. It compares 64 uniform numbers with the chance, digit by digit, and
    /// draws only the digits that it takes to decide.
    pub fn draw_64(self, random: &mut dyn CryptoRng) -> u64 {
        let (mut below, mut undecided) = (0, u64::MAX);
        for place in (0..u64::BITS).rev() {
            let digits = random.next_u64();
            if self.0 >> place & 1 == 1 {
                below |= undecided & !digits;
                undecided &= digits;
            } else {
                undecided &= !digits;
            }
            if undecided == 0 {
                break;
            }
        }
        below
    }
}
