//! Joins the segments of successive frames with cross-fades.

use crate::spectrum::fade;

pub struct Splicer {
    /// The second half of the last segment, faded out.
    tail: Vec<f32>,
    /// Voiced segments agree in phase, so their amplitudes add; for unvoiced ones, powers do.
    voiced_fade: Vec<f32>,
    unvoiced_fade: Vec<f32>,
}

impl Splicer {
    pub fn new(hop: usize) -> Self {
        let rising = (0..hop).map(|n| fade((n as f32 + 0.5) / hop as f32));
        Self {
            tail: vec![0.0; hop],
            voiced_fade: rising.clone().collect(),
            unvoiced_fade: rising.map(f32::sqrt).collect(),
        }
    }

    /// Takes a segment of two hops, and writes the hop that its first half completes.
    pub fn join(&mut self, segment: &[f32], voiced: bool, output: &mut [f32]) {
        let fade_in = if voiced { &self.voiced_fade } else { &self.unvoiced_fade };
        let (first, second) = segment.split_at(self.tail.len());
        for (((slot, tail), sample), gain) in
            output.iter_mut().zip(&self.tail).zip(first).zip(fade_in)
        {
            *slot = tail + sample * gain;
        }
        for ((tail, sample), gain) in self.tail.iter_mut().zip(second).zip(fade_in.iter().rev()) {
            *tail = sample * gain;
        }
    }

    pub fn wipe(&mut self) {
        self.tail.fill(0.0);
    }
}
