//! A talker as one Gaussian over cepstra, and the likelihood ratio that compares two (Gish, 1991).

use std::array::from_fn;
use std::collections::BTreeSet;

pub const WIDTH: usize = 19;
pub type Cepstrum = [f64; WIDTH];
/// A few frames give no covariance, so each cluster has this many more of the whole recording's.
const PRIOR_FRAMES: f64 = 30.0;

#[derive(Clone, Default)]
pub struct Cluster {
    pub frames: f64,
    sum: Cepstrum,
    products: [Cepstrum; WIDTH],
    /// The chunks in which it speaks.
    pub chunks: BTreeSet<usize>,
    /// Its talkers of those chunks, by their numbers in the whole recording.
    pub members: Vec<usize>,
}

impl Cluster {
    pub fn add_frame(&mut self, frame: &Cepstrum) {
        self.add(1.0, frame, |row, column| frame[row] * frame[column]);
    }

    fn add(&mut self, frames: f64, sum: &Cepstrum, product: impl Fn(usize, usize) -> f64) {
        self.frames += frames;
        self.sum = from_fn(|row| self.sum[row] + sum[row]);
        self.products =
            from_fn(|row| from_fn(|column| self.products[row][column] + product(row, column)));
    }

    /// The statistics of both, with no chunks or members.
    pub fn pooled(&self, other: &Self) -> Self {
        let mut both =
            Self { frames: self.frames, sum: self.sum, products: self.products, ..Self::default() };
        both.add(other.frames, &other.sum, |row, column| other.products[row][column]);
        both
    }

    pub fn absorb(&mut self, other: Self) {
        self.add(other.frames, &other.sum, |row, column| other.products[row][column]);
        self.chunks.extend(other.chunks);
        self.members.extend(other.members);
    }

    fn scatter(&self, row: usize, column: usize) -> f64 {
        self.products[row][column] - self.sum[row] * self.sum[column] / self.frames.max(1.0)
    }

    /// The log determinant of its covariance, by Gaussian elimination.
    pub fn spread(&self, whole: &Self) -> f64 {
        let mut matrix: [Cepstrum; WIDTH] =
            from_fn(|row| from_fn(|column| self.scatter(row, column)));
        for (row, line) in matrix.iter_mut().enumerate() {
            line[row] += PRIOR_FRAMES * (whole.scatter(row, row) / whole.frames.max(1.0) + 1e-6);
        }
        let mut log = 0.0;
        for step in 0..WIDTH {
            let pivot = matrix[step];
            log += (pivot[step] / (self.frames + PRIOR_FRAMES)).ln();
            for line in &mut matrix[step + 1..] {
                let share = line[step] / pivot[step];
                line.iter_mut().zip(pivot).for_each(|(value, part)| *value -= share * part);
            }
        }
        log
    }
}

/// The two clusters that lose the least likelihood as one, the later first, and that loss.
pub fn nearest(clusters: &[Cluster], whole: &Cluster) -> Option<(usize, usize, f64)> {
    let cost = |cluster: &Cluster| cluster.frames * cluster.spread(whole);
    let own: Vec<_> = clusters.iter().map(cost).collect();
    let pairs = (0..clusters.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let losses =
        pairs.map(|(a, b)| (a, b, cost(&clusters[a].pooled(&clusters[b])) - own[a] - own[b]));
    losses.min_by(|x, y| x.2.total_cmp(&y.2))
}
