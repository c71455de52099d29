//! The most recent samples of a signal, as one slice.

/// A sliding window that moves its contents only once in many pushes.
pub(crate) struct History {
    samples: Vec<f32>,
    len: usize,
    end: usize,
}

impl History {
    /// A window of `len` samples, all zero.
    pub fn new(len: usize) -> Self {
        Self { samples: vec![0.0; 2 * len], len, end: len }
    }

    /// Appends at most one window's worth of samples.
    pub fn push(&mut self, new: &[f32]) {
        if self.end + new.len() > self.samples.len() {
            self.samples.copy_within(self.end - self.len..self.end, 0);
            self.end = self.len;
        }
        self.samples[self.end..][..new.len()].copy_from_slice(new);
        self.end += new.len();
    }

    /// The window, oldest sample first.
    pub fn window(&self) -> &[f32] {
        &self.samples[self.end - self.len..self.end]
    }

    pub fn wipe(&mut self) {
        self.samples.fill(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_the_latest_samples_across_many_pushes() {
        let ramp: Vec<f32> = (1..=100).map(|n| n as f32).collect();
        let mut history = History::new(7);
        for block in ramp.chunks(3) {
            history.push(block);
        }
        assert_eq!(history.window(), &ramp[93..]);
    }
}
