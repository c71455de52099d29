//! The neutral voice that `formants=standardize` moves every speaker to.
//!
//! It is the mean of one utterance by each of the 251 speakers of LibriSpeech train-clean-100
//! (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0). `recipe` measures it.

#[cfg(test)]
mod recipe;

use crate::pitch::curve::Curve;

pub const THIRD_FORMANT_HZ: f32 = 2700.0;

/// The long-term spectrum of voiced sounds, relative to its mean over the telephone band.
pub const SPECTRUM_DB: Curve = [
    23.7, 23.7, 23.7, 22.2, 19.9, 17.3, 13.5, 9.5, 6.4, 4.0, 2.3, 0.9, -0.2, -0.7, -0.8, -0.9,
    -1.2, -1.6, -2.3, -3.2, -4.0, -4.6, -4.9, -5.1, -4.9, -4.7, -4.4, -4.5, -5.0, -6.3, -7.8, -9.0,
    -9.9, -10.3, -10.4, -10.3, -10.4, -10.6, -11.0, -11.5, -12.2, -13.0, -13.8, -14.7, -15.5,
    -16.3, -17.1, -17.9, -18.6, -19.3, -20.0, -20.6, -21.1, -21.5, -21.7, -21.9, -22.1, -22.3,
    -22.4, -22.5, -22.6, -22.6, -22.7, -22.8, -22.8, -22.9, -22.9, -23.0, -23.1, -23.2, -23.3,
    -23.4, -23.5, -23.7, -23.9, -24.0, -24.1, -24.2, -24.3, -24.4, -24.5,
];
