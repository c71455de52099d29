//! A mean that is exact at first and later forgets.

#[derive(Debug, Clone, Copy, Default)]
pub struct RunningMean {
    pub value: f32,
    /// The seconds of evidence behind the value.
    pub weight_s: f32,
}

impl RunningMean {
    /// Once the total weight reaches `memory_s`, old values fade exponentially.
    pub fn add(&mut self, value: f32, weight_s: f32, memory_s: f32) {
        self.weight_s = (self.weight_s + weight_s).min(memory_s);
        if self.weight_s > 0.0 {
            self.value += (value - self.value) * (weight_s / self.weight_s);
        }
    }
}
