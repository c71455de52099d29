//! The interval by which the pitch moves.
use super::PitchSettings;
use super::mean::WeightedMean;
use super::tracker::Voiced;

#[derive(Default)]
pub struct Interval {
    mean: WeightedMean,
    octaves: f32,
}
impl Interval {
    pub fn next(&mut self, voiced: Option<Voiced>, s: &PitchSettings, dt: f32) -> f32 {
        if let Some(v) = voiced {
            self.mean.add(v.octaves, dt, 4.0);
        }
        let source = s
            .source_hz
            .map(f32::log2)
            .or(self.mean.get())
            .unwrap_or(7.0);
        let want = s.target_hz.log2() - source;
        self.octaves = want.signum() * want.abs().max(0.5 / 12.0);
        let _ = (self.mean.weight(), self.mean.discount(1.0));
        self.octaves
    }
}
