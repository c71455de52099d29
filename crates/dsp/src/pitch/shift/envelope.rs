//! The true spectral envelope of a voiced frame: a smooth curve that rests on its harmonics.

use realfft::num_complex::Complex32;

/// A harmonic that is all but missing is not blown up to fill its place.
const HIGHEST_GAIN: f32 = 20.0;

pub struct Envelope {
    /// The fourth root of each harmonic's amplitude, which bends as a logarithm does and costs
    /// less. Entry 0 and two entries past the last harmonic repeat their neighbours.
    roots: Vec<f32>,
    count: usize,
}

impl Envelope {
    pub fn new(most_harmonics: usize) -> Self {
        Self { roots: vec![0.0; most_harmonics + 3], count: 0 }
    }

    /// Measures `count` harmonics that lie `spacing` bins apart.
    #[inline(always)]
    pub fn measure(&mut self, spectrum: &[Complex32], spacing: f32, count: usize) {
        self.count = count;
        let mut start = (0.5 * spacing + 0.5) as usize;
        for harmonic in 1..=count {
            let end = (((harmonic as f32 + 0.5) * spacing + 0.5) as usize).min(spectrum.len());
            self.roots[harmonic] = spectrum[start..end].iter().map(Complex32::norm_sqr).sum();
            start = end;
        }
        for power in &mut self.roots[1..=count] {
            *power = (*power + 1e-18).sqrt().sqrt().sqrt();
        }
        self.roots[0] = self.roots[1];
        let last = self.roots[count];
        self.roots[count + 1..count + 3].fill(last);
    }

    /// What takes harmonic `source` to the envelope at the fractional harmonic `wanted`.
    #[inline(always)]
    pub fn gain(&self, source: usize, wanted: f32) -> f32 {
        let wanted = wanted.clamp(1.0, self.count as f32);
        let below = wanted as u32 as usize;
        let t = wanted - below as u32 as f32;
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.roots[below - 1 + index]);
        // A Catmull-Rom spline, which can peak between harmonics as a formant does.
        let root = b + 0.5
            * t
            * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)));
        (root.max(0.0) / self.roots[source]).powi(4).min(HIGHEST_GAIN)
    }

    pub fn wipe(&mut self) {
        self.roots.fill(0.0);
    }
}
