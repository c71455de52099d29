//! Gives synthetic speech an intonation that its vocoder cannot be asked for.

use super::shift::{Frame, OverlapAdd, Retune, VoicedRenderer};
use super::splicer::Splicer;
use super::tracker::Tracker;
use super::{Framing, SEMITONE};
use crate::EngineError;
use crate::history::History;

const LEAST_CHANGE: f32 = 0.1 * SEMITONE;
/// Enough to lift the low end of a statement. More is the tracker's error.
const MOST_CHANGE: f32 = 16.0 * SEMITONE;

/// Draws the pitch toward a target. **It is no anonymizer:** all else passes as it came.
pub struct Retuner {
    framing: Framing,
    history: History,
    tracker: Tracker,
    renderer: OverlapAdd,
    /// Once its pulses have moved, a voiced sound cannot rejoin the input without a jump.
    is_retuning: bool,
    segment: Vec<f32>,
    splicer: Splicer,
}

impl Retuner {
    /// A retuner that has heard nothing.
    pub fn new(rate_hz: u32) -> Result<Self, EngineError> {
        let framing = Framing::new(rate_hz)?;
        Ok(Self {
            framing,
            history: History::new(framing.frame_len),
            tracker: Tracker::new(framing),
            renderer: OverlapAdd::new(framing),
            is_retuning: false,
            segment: vec![0.0; 2 * framing.hop],
            splicer: Splicer::new(framing.hop),
        })
    }

    /// In samples.
    pub fn delay(&self) -> usize {
        self.framing.lookahead
    }

    /// Takes a multiple of 5 ms. What leaves in its place has gone `share` of the way to `target_hz`.
    pub fn process(&mut self, samples: &mut [f32], target_hz: f32, share: f32) {
        for hop in samples.chunks_exact_mut(self.framing.hop) {
            self.history.push(hop);
            let frame = Frame {
                samples: self.history.window(),
                centre: self.framing.centre(),
                colour: None,
            };
            let retune = self.tracker.push(hop).and_then(|voiced| {
                let change = share * (target_hz.log2() - voiced.octaves);
                let hz = voiced.octaves.exp2();
                (self.is_retuning || change.abs() > LEAST_CHANGE).then(|| Retune {
                    hz,
                    ratio: change.clamp(-MOST_CHANGE, MOST_CHANGE).exp2(),
                    onset_phase: (!self.is_retuning).then(|| self.renderer.own_phase(frame, hz)),
                })
            });
            self.is_retuning = retune.is_some();
            match retune {
                Some(retune) => self.renderer.render(frame, retune, &mut self.segment),
                None => self.segment.copy_from_slice(frame.middle(hop.len())),
            }
            self.splicer.join(&self.segment, true, hop);
        }
    }

    /// Forgets the signal.
    pub fn wipe(&mut self) {
        self.history.wipe();
        self.tracker.wipe();
        self.renderer.wipe();
        self.is_retuning = false;
        self.segment.fill(0.0);
        self.splicer.wipe();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pitch::PitchTracker;
    use crate::simd::dot;

    /// A second of a vowel at 125 Hz, and what becomes of it when `share` begins halfway.
    fn retuned(rate_hz: u32, share: f32) -> [Vec<f32>; 2] {
        let (mut retuner, len) = (Retuner::new(rate_hz).unwrap(), rate_hz as usize);
        let ringing = |at: usize| {
            let seconds = (at % (len / 125)) as f32 / rate_hz as f32;
            0.5 * (-500.0 * seconds).exp() * (4000.0 * seconds).sin()
        };
        let input: Vec<_> = (0..len).map(ringing).collect();
        let mut output = input.clone();
        let (early, late) = output.split_at_mut(len / 2);
        retuner.process(early, 250.0, 0.0);
        retuner.process(late, 250.0, share);
        [input, output.split_off(retuner.delay())]
    }

    #[test]
    fn without_a_share_the_sound_is_only_delayed() {
        let [input, output] = retuned(16_000, 0.0);
        assert!(input.iter().zip(&output).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5));
    }

    #[test]
    fn the_pitch_goes_its_share_of_the_way_at_about_the_same_level() {
        for (rate_hz, share) in [(16_000, 0.5), (24_000, 0.8)] {
            let [input, output] = retuned(rate_hz, share);
            let voiced = PitchTracker::new(rate_hz).unwrap().push(&output).unwrap();
            assert!((voiced.octaves - 125f32.log2() - share).abs() < 0.02, "{voiced:?}");
            let last = output.len() - 4000..output.len();
            let [before, after] = [input, output].map(|x| dot(&x[last.clone()], &x[last.clone()]));
            assert!((0.6..1.6).contains(&(after / before)), "{before} and {after}");
        }
    }

    #[test]
    fn the_first_moved_pulses_are_in_step_with_those_before() {
        let [input, output] = retuned(16_000, 0.01);
        let [ours, theirs] = [&output, &input].map(|sound| &sound[7300..7600]);
        assert!(dot(ours, theirs) > 0.8 * (dot(ours, ours) * dot(theirs, theirs)).sqrt());
        assert_ne!(ours, theirs);
    }
}
