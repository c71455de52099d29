//! The multilingual model's sound, from the live models' vocoder.

use speech_privacy_dsp::resample_block;
use speech_privacy_dsp::vocoder::{FRAME_LEN, Frame, Vocoder, VocoderKind};

/// The sound of a chunk's frames and margins, at 16 kHz.
pub struct PlainVoice {
    vocoder: Vocoder,
    samples: Vec<f32>,
}

impl Default for PlainVoice {
    fn default() -> Self {
        Self { vocoder: Vocoder::new(VocoderKind::SourceFilter), samples: Vec::new() }
    }
}

impl PlainVoice {
    /// Forgets the signal, and begins with so many silent frames.
    pub fn wipe(&mut self, frames: usize) {
        self.vocoder.wipe();
        self.samples.fill(0.0);
        // The vocoder's output ends before the middle of its last frame. The margin hides that.
        self.samples.resize(frames * FRAME_LEN - FRAME_LEN / 2 - self.vocoder.delay(), 0.0);
    }

    pub fn push(&mut self, frame: &Frame) {
        let mut samples = [0.0; FRAME_LEN];
        self.vocoder.render(frame, &mut samples);
        self.samples.extend(samples);
    }

    /// Adds all the `frames` to `sound`, which lasts as long at any rate.
    pub fn add_to(&self, sound: &mut [f32], frames: usize) {
        if self.samples.iter().all(|&sample| sample == 0.0) {
            return;
        }
        let mut own = self.samples.clone();
        own.resize(frames * FRAME_LEN, 0.0);
        if own.len() != sound.len() {
            let narrow = std::mem::replace(&mut own, vec![0.0; sound.len()]);
            resample_block(&narrow, &mut own, &|_| 1.0);
        }
        sound.iter_mut().zip(own).for_each(|(sum, sample)| *sum = (*sum + sample).clamp(-1.0, 1.0));
    }

    pub fn drop_first(&mut self, frames: usize) {
        self.samples.drain(..frames * FRAME_LEN);
    }
}
