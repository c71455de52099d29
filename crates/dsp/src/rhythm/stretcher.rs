//! Overlap-add of the most similar waveforms (Verhelst and Roelands, 1993), which keeps the pitch.

use crate::spectrum::fade;

/// Similarity is judged on about this many samples of a hop.
const SAMPLES_COMPARED: usize = 80;

/// Changes the pace of interleaved sound. Places count its frames, from a margin before the start.
pub struct Stretcher {
    /// For each hop of input.
    stretches: Vec<f32>,
    hop: usize,
    channels: usize,
    /// From `first` on.
    input: Vec<f32>,
    first: usize,
    /// The input that the next output stands for, in hops.
    due: f64,
    /// How the last piece would go on.
    tail: Vec<f32>,
}

impl Stretcher {
    pub(super) fn new(stretches: Vec<f32>, hop: usize, channels: usize) -> Self {
        let margin = vec![0.0; hop * channels];
        Self { stretches, hop, channels, input: margin.clone(), first: 0, due: 0.0, tail: margin }
    }

    /// Gives the output that `samples` complete.
    pub fn push(&mut self, samples: &[f32]) -> Vec<f32> {
        self.input.extend_from_slice(samples);
        let (hop_len, mut output) = (self.tail.len(), Vec::new());
        loop {
            // A piece is two hops long, and may start up to a hop before or after it is due.
            let earliest = (self.due * self.hop as f64) as usize;
            let passed = (earliest - self.first).min(self.input.len() / self.channels);
            let Some(reach) = self.input[passed * self.channels..].get(..4 * hop_len) else {
                self.input.drain(..passed * self.channels);
                self.first += passed;
                return output;
            };
            let (piece, after) = reach[self.best_start(reach)..].split_at(hop_len);
            for (index, (old, new)) in self.tail.iter().zip(piece).enumerate() {
                output.push(
                    old + (new - old) * fade((index / self.channels) as f32 / self.hop as f32),
                );
            }
            self.tail.copy_from_slice(&after[..hop_len]);
            self.advance();
        }
    }

    /// Gives the rest.
    pub fn finish(mut self) -> Vec<f32> {
        self.push(&vec![0.0; 3 * self.tail.len()])
    }

    fn best_start(&self, reach: &[f32]) -> usize {
        let step = self.hop.div_ceil(SAMPLES_COMPARED) * self.channels;
        let unlikeness = |start: usize| -> f32 {
            let pairs = self.tail.chunks(step).zip(reach[start..].chunks(step));
            let pairs = pairs.flat_map(|(old, new)| old.iter().zip(new).take(self.channels));
            pairs.map(|(old, new)| (old - new) * (old - new)).sum()
        };
        let starts = (0..2 * self.tail.len()).step_by(self.channels);
        let scored = starts.map(|start| (unlikeness(start), start));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, start)| start)
    }

    /// By one hop of output.
    fn advance(&mut self) {
        let mut left = 1.0;
        loop {
            let stretch = f64::from(self.stretches.get(self.due as usize).copied().unwrap_or(1.0));
            let next = self.due.floor() + 1.0;
            let room = (next - self.due) * stretch;
            if room >= left {
                return self.due += left / stretch;
            }
            (self.due, left) = (next, left - room);
        }
    }
}
