//! The true spectral envelope of a voiced frame: a smooth curve that rests on its harmonics.

use realfft::num_complex::Complex32;

/// Harmonic amplitudes, indexed by harmonic number.
pub struct Envelope {
    /// Entry 0 and two entries past the last harmonic repeat their neighbours.
    amplitudes: Vec<f32>,
    pub smooth: Vec<f32>,
    count: usize,
}

impl Envelope {
    pub fn new(most_harmonics: usize) -> Self {
        Self {
            amplitudes: vec![0.0; most_harmonics + 3],
            smooth: vec![0.0; most_harmonics + 3],
            count: 0,
        }
    }

    /// Measures `count` harmonics that lie `spacing` bins apart.
    #[inline(always)]
    pub fn measure(&mut self, spectrum: &[Complex32], spacing: f32, count: usize) {
        self.count = count;
        let mut start = (0.5 * spacing + 0.5) as usize;
        for harmonic in 1..=count {
            let end = (((harmonic as f32 + 0.5) * spacing + 0.5) as usize).min(spectrum.len());
            let power: f32 = spectrum[start..end].iter().map(Complex32::norm_sqr).sum();
            self.amplitudes[harmonic] = (power + 1e-18).sqrt().ln();
            start = end;
        }
        self.amplitudes[0] = self.amplitudes[1];
        let last = self.amplitudes[count];
        self.amplitudes[count + 1..count + 3].fill(last);
        self.smooth.copy_from_slice(&self.amplitudes);
    }

    pub fn smooth(&mut self, sigma: f32) {
        if sigma <= 0.0 {
            return;
        }
        let n = self.count;
        let mut target = self.amplitudes.clone();
        let r = (sigma * 3.0) as isize + 1;
        let w: Vec<f32> = (-r..=r)
            .map(|d| {
                let x = d as f32 / sigma;
                (-0.5 * x * x).exp()
            })
            .collect();
        let s: f32 = w.iter().sum();
        for _ in 0..4.0f32 as usize {
            for k in 1..=n {
                self.smooth[k] = (-r..=r)
                    .zip(&w)
                    .map(|(d, w)| w * target[(k as isize + d).clamp(1, n as isize) as usize])
                    .sum::<f32>()
                    / s;
            }
            for k in 1..=n {
                target[k] = target[k].max(self.smooth[k]);
            }
        }
        self.smooth[0] = self.smooth[1];
        let last = self.smooth[n];
        self.smooth[n + 1..n + 3].fill(last);
    }

    pub fn raw(&self, k: usize) -> f32 {
        self.amplitudes[k]
    }

    /// The envelope at a fractional harmonic number.
    #[inline(always)]
    pub fn at(&self, harmonic: f32) -> f32 {
        let harmonic = harmonic.clamp(1.0, self.count as f32);
        let below = harmonic as usize;
        let t = harmonic - below as f32;
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| self.smooth[below - 1 + index]);
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    }

    pub fn wipe(&mut self) {
        self.amplitudes.fill(0.0);
    }
}
