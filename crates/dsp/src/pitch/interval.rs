//! The interval by which the pitch moves: never too small, and never with a jump inside a sound.

use super::SEMITONE;

/// Even a speaker who is already at the target is moved by this much.
const LEAST_CHANGE: f32 = 0.5 * SEMITONE;
const GLIDE_PER_S: f32 = 100.0 * SEMITONE;
/// Bounds on one frame's output, which strays from the target as intonation does.
const LOWEST_OUTPUT_HZ: f32 = 45.0;
const HIGHEST_OUTPUT_HZ: f32 = 1000.0;

#[derive(Default)]
pub struct Interval {
    /// In octaves; `None` between voiced sounds.
    current: Option<f32>,
}

impl Interval {
    /// The interval for a voiced frame whose pitch is `octaves`.
    pub fn next(&mut self, wanted: f32, octaves: f32, hop_s: f32) -> f32 {
        let next = match self.current {
            None => away_from_zero(wanted, wanted),
            Some(current) => {
                // Wavering about zero would be heard as a warble.
                let side = if wanted.abs() < LEAST_CHANGE { current } else { wanted };
                let most = GLIDE_PER_S * hop_s;
                let step = (away_from_zero(wanted, side) - current).clamp(-most, most);
                let next = current + step;
                if next.abs() < LEAST_CHANGE { LEAST_CHANGE.copysign(side) } else { next }
            }
        };
        self.current = Some(next);
        next.clamp(LOWEST_OUTPUT_HZ.log2() - octaves, HIGHEST_OUTPUT_HZ.log2() - octaves)
    }

    pub fn is_between_sounds(&self) -> bool {
        self.current.is_none()
    }

    pub fn end_sound(&mut self) {
        self.current = None;
    }
}

fn away_from_zero(octaves: f32, side: f32) -> f32 {
    octaves.abs().max(LEAST_CHANGE).copysign(side)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_frame_moves_by_less_than_the_least_change_or_jumps() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut interval = Interval::default();
        let mut before = interval.next(0.0, 7.4, 0.005);
        for _ in 0..5000 {
            let next = interval.next((random.f32() - 0.5) * 6.0 * SEMITONE, 7.4, 0.005);
            assert!(next.abs() >= LEAST_CHANGE);
            assert!((next - before).abs() <= 2.0 * LEAST_CHANGE + GLIDE_PER_S * 0.005 + 1e-6);
            before = next;
        }
    }
}
