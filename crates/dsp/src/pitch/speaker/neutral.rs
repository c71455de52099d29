//! The neutral voice that `formants=standardize` moves every speaker to.
//!
//! It is the mean of one utterance by each of the 251 speakers of LibriSpeech train-clean-100
//! (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0). `recipe` measures it.

#[cfg(test)]
mod recipe;

use crate::pitch::curve::Curve;

pub const THIRD_FORMANT_HZ: f32 = 2690.0;

/// The long-term spectrum of voiced sounds, relative to its mean over the telephone band.
pub const SPECTRUM_DB: Curve = [
    23.7, 23.8, 23.7, 22.2, 20.0, 17.3, 13.4, 9.5, 6.4, 4.1, 2.3, 1.0, -0.1, -0.7, -0.9, -0.8,
    -1.1, -1.5, -2.1, -3.1, -4.0, -4.5, -4.9, -5.1, -5.0, -4.8, -4.6, -4.7, -5.3, -6.4, -7.8, -9.0,
    -9.9, -10.3, -10.4, -10.3, -10.4, -10.6, -10.9, -11.5, -12.3, -13.1, -13.9, -14.7, -15.6,
    -16.4, -17.1, -17.8, -18.5, -19.2, -19.9, -20.5, -21.0, -21.4, -21.7, -22.0, -22.2, -22.4,
    -22.4, -22.5, -22.6, -22.7, -22.7, -22.7, -22.8, -22.9, -22.9, -22.9, -23.0, -23.2, -23.3,
    -23.5, -23.7, -23.9, -24.1, -24.2, -24.3, -24.4, -24.5, -24.5, -24.5,
];
