//! Lyu et al.'s three mechanisms, which write values as bits and randomize each bit by itself.

use rand::CryptoRng;

use crate::chance::Chance;
use crate::epsilon::MARGIN;

/// The public range of a one-hot value, in standard deviations to each side.
const ONE_HOT_REACH: f32 = 3.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    OneHot,
    /// A sign, and then a magnitude with half of its bits, rounded up, after the point.
    FixedPoint,
}

#[derive(Clone)]
pub struct Bitwise {
    code: Code,
    values: usize,
    bits: usize,
    /// That a one stays a one, at even and at odd positions.
    pub(super) stays: [Chance; 2],
    /// That a zero becomes a one.
    pub(super) rises: Chance,
}

impl Bitwise {
    pub fn sue(epsilon: f64, values: usize, bits: usize) -> Self {
        let rises = Chance::from_log_odds(-(epsilon - MARGIN) / (2 * values) as f64);
        Self { code: Code::OneHot, values, bits, stays: [rises.complement(); 2], rises }
    }

    pub fn oue(epsilon: f64, values: usize, bits: usize) -> Self {
        Self { stays: [Chance::from_log_odds(0.0); 2], ..Self::sue(epsilon, values, bits) }
    }

    pub fn ome(epsilon: f64, lambda: f64, values: usize, bits: usize) -> Self {
        let stays = [lambda.ln(), -3.0 * lambda.ln()].map(Chance::from_log_odds);
        let rises = Chance::from_log_odds(-lambda.ln() - epsilon / (values * bits) as f64);
        Self { code: Code::FixedPoint, values, bits, stays, rises }
    }

    /// How much a released zero, and a released one, speak for a one at `position`.
    pub fn evidence(&self, position: usize) -> [f64; 2] {
        let stays = self.stays[position % 2];
        [stays.complement().log_ratio(self.rises.complement()), stays.log_ratio(self.rises)]
    }

    pub(super) fn worst_log_ratio(&self) -> f64 {
        match self.code {
            // Another value takes the one away from one position, and puts it at another.
            Code::OneHot => {
                let [zero, one] = self.evidence(0);
                self.values as f64 * (one - zero).abs()
            }
            // Every pattern of bits is some value's, so all of them can differ at once.
            Code::FixedPoint => {
                let worst =
                    |parity| self.evidence(parity).map(f64::abs).into_iter().fold(0.0, f64::max);
                let length = self.values * self.bits;
                length.div_ceil(2) as f64 * worst(0) + (length / 2) as f64 * worst(1)
            }
        }
    }

    /// Scales `values` by their own mean and deviation, which needs no one else's data.
    pub fn encode(&self, values: &[f32]) -> Vec<bool> {
        let count = values.len() as f32;
        let mean = values.iter().sum::<f32>() / count;
        let deviation = (values.iter().map(|v| (v - mean).powi(2)).sum::<f32>() / count).sqrt();
        // Scaling would leave nothing of a single value.
        let standard =
            |&value: &f32| if deviation > 0.0 { (value - mean) / deviation } else { value };
        values.iter().map(standard).flat_map(|value| self.bits_of(value)).collect()
    }

    pub(super) fn bits_of(&self, value: f32) -> impl Iterator<Item = bool> {
        let bits = self.bits;
        let sign = 1u64 << (bits - 1);
        let pattern = match self.code {
            Code::OneHot => {
                let level = (value / ONE_HOT_REACH + 1.0) / 2.0 * bits as f32;
                sign >> (level as usize).min(bits - 1)
            }
            Code::FixedPoint => {
                let magnitude = (value.abs() * (1u32 << (bits / 2)) as f32) as u64;
                magnitude.min(sign - 1) | if value < 0.0 { sign } else { 0 }
            }
        };
        (0..bits).rev().map(move |place| pattern >> place & 1 == 1)
    }

    /// Draws for both a zero and a one everywhere, so that the work done says nothing of `bits`.
    pub fn randomize(&self, bits: &[bool], random: &mut dyn CryptoRng) -> Vec<bool> {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let mut released = Vec::with_capacity(bits.len());
        for word in bits.chunks(64) {
            let [even, odd] = self.stays.map(|stays| stays.draw_64(random));
            let outcomes = [self.rises.draw_64(random), even & EVEN | odd & !EVEN];
            let outcome = |(place, &bit): (usize, &bool)| outcomes[usize::from(bit)] >> place & 1;
            released.extend(word.iter().enumerate().map(|bit| outcome(bit) == 1));
        }
        released
    }
}
