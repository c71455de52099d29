//! Makes any `f32` safe for recursive state.

/// 12 dB over full scale: headroom for hot float audio, and far from overflow when squared.
const LOUDEST: f32 = 4.0;
/// Below any converter's last bit, and large enough that its square is not denormal.
const FAINTEST: f32 = 1e-12;

/// Turns NaN, infinities and vanishing values into zero, and bounds the rest.
#[inline]
pub fn clean_sample(sample: f32) -> f32 {
    if (FAINTEST..=f32::MAX).contains(&sample.abs()) {
        sample.clamp(-LOUDEST, LOUDEST)
    } else {
        0.0
    }
}
