//! A mean that is exact at first and later forgets.

#[derive(Debug, Clone, Copy, Default)]
pub struct WeightedMean {
    mean: f64,
    weight: f64,
}

impl WeightedMean {
    /// Adds a value. Once the total weight reaches `memory`, old values fade exponentially.
    pub fn add(&mut self, value: f32, weight: f32, memory: f32) {
        self.weight = (self.weight + f64::from(weight)).min(memory.into());
        if self.weight > 0.0 {
            self.mean += (f64::from(value) - self.mean) * f64::from(weight) / self.weight;
        }
    }

    pub fn get(&self) -> Option<f32> {
        (self.weight > 0.0).then_some(self.mean as f32)
    }

    pub fn weight(&self) -> f32 {
        self.weight as f32
    }

    /// Trusts what was added so far less, by `factor`.
    pub fn discount(&mut self, factor: f32) {
        self.weight *= f64::from(factor);
    }
}
