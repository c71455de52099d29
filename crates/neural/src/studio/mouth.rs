//! From the ear's frames to sound, in a voice that is not the donor's.
//!
//! The vocoder is given more frames than the time holds, or fewer, and its sound is resampled to
//! fit. That moves formants and pitch together, with no artefact. The priors then move the pitch.

use std::f32::consts::TAU;

use speech_privacy_dsp::resample_block;

use super::loans::Borrowed;
use super::{BEAT_MS, FRAMES_A_BEAT, Manifest, PRIOR_WIDTH};
use crate::backend::flexible::{FlexibleGraph, Input, Values};
use crate::{Backend, BackendError, ModelError, Voice};

const VOCODER_HOP: usize = 256;
/// At the donor's own speed.
const STEPS_A_BEAT: f32 = (22_050 * BEAT_MS) as f32 / (1000 * VOCODER_HOP) as f32;
const LOWEST_HZ: f32 = 50.0;

pub struct Mouth {
    graph: FlexibleGraph,
    donors: Vec<Borrowed>,
}

/// Whole beats of the ear's frames.
pub struct Phrase<'a> {
    pub frames: &'a [&'a [f32]],
    /// It seeds the noise, so that where two phrases overlap they sound the same.
    pub first_beat: u64,
}

impl Mouth {
    pub fn load(manifest: &Manifest, onnx: Vec<u8>, backend: Backend) -> Result<Self, ModelError> {
        let donors = manifest.donors.iter().map(|donor| donor.weights.borrow());
        let mouth = Self {
            donors: donors.collect::<Result<_, _>>()?,
            graph: FlexibleGraph::load(backend, onnx)?,
        };
        for donor in 0..mouth.donors.len() {
            mouth.vocode(donor, &[0.0; PRIOR_WIDTH])?;
        }
        Ok(mouth)
    }

    /// `priors` has a row for each of a prior's values.
    fn vocode(&self, donor: usize, priors: &[f32]) -> Result<Vec<f32>, BackendError> {
        let steps = priors.len() / PRIOR_WIDTH;
        let shape = &[1, PRIOR_WIDTH, steps];
        let priors = Input { name: "priors", shape, values: Values::Floats(priors) };
        let inputs: Vec<_> = self.donors[donor].inputs().chain([priors]).collect();
        self.graph.run(&inputs, "samples", &[steps, VOCODER_HOP])
    }

    /// Fills `sound`, which lasts as long as the phrase at any rate.
    pub fn say(
        &self,
        phrase: &Phrase,
        voice: &Voice,
        manifest: &Manifest,
        sound: &mut [f32],
    ) -> Result<(), BackendError> {
        let (number, beats) = (voice.main_donor(), phrase.frames.len() / FRAMES_A_BEAT);
        let (donor, steps_a_beat) =
            (&manifest.donors[number], (STEPS_A_BEAT * voice.formant_scale).round());
        let octaves = (voice.pitch_hz / donor.pitch_hz * STEPS_A_BEAT / steps_a_beat).log2();
        let steps_a_beat = steps_a_beat as usize;
        let steps = beats * steps_a_beat;
        let mut priors = vec![0.0; PRIOR_WIDTH * steps];
        for (beat, frames) in phrase.frames.chunks(FRAMES_A_BEAT).enumerate() {
            let mut random = fastrand::Rng::with_seed(phrase.first_beat + beat as u64);
            for step in 0..steps_a_beat {
                let nearest = frames[(2 * step + 1) * FRAMES_A_BEAT / (2 * steps_a_beat)];
                let means = nearest[number * PRIOR_WIDTH..].iter().zip(&donor.octave);
                let column = priors[beat * steps_a_beat + step..].iter_mut().step_by(steps);
                for (value, (mean, octave)) in column.zip(means) {
                    *value =
                        mean + octaves * octave + manifest.rendering.noise * normal(&mut random);
                }
            }
        }
        let hz_a_cycle = 1000.0 / (beats * BEAT_MS) as f32;
        resample_block(&self.vocode(number, &priors)?, sound, |cycles| {
            let hz = cycles as f32 * hz_a_cycle;
            let above_rumble = (hz / LOWEST_HZ).min(1.0).powi(2);
            manifest.rendering.gain * above_rumble * 10f32.powf(voice.tilt_at(hz) / 20.0)
        });
        Ok(())
    }
}

fn normal(random: &mut fastrand::Rng) -> f32 {
    (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (TAU * random.f32()).cos()
}
