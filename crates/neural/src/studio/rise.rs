//! The pitch code in English, whose vocoder does not follow so short a rise as a question's.
//!
//! Moving its pitch afterwards costs naturalness, so only the end of a phrase is moved.

use crate::prosody::LONGEST_GAP;

/// A rise is taken from so many coming frames, since its glide makes it late.
const FRAMES_EARLY: usize = 7;
/// In frames before a pause: where a rise has its full height, and where it has none.
const ENDING_FRAMES: [f32; 2] = [40.0, 55.0];

pub struct Cue {
    pub is_speech: bool,
    /// The pitch code's, from 0 to 1.
    pub height: f32,
}

/// How far the first of the `coming` frames rises, from 0 to 1.
pub fn share(coming: &[Cue]) -> f32 {
    let height = coming.iter().take(FRAMES_EARLY).map(|cue| cue.height).fold(0.0, f32::max);
    let is_pause = |cues: &[Cue]| !cues.iter().any(|cue| cue.is_speech);
    let [full, none] = ENDING_FRAMES;
    let pause = coming.windows(LONGEST_GAP).take(none as usize).position(is_pause);
    pause.map_or(0.0, |frames| height * ((none - frames as f32) / (none - full)).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share_before(speech: usize, gap: usize, height: f32) -> f32 {
        let cue = |at| Cue { is_speech: !(speech..speech + gap).contains(&at), height };
        share(&(0..200).map(cue).collect::<Vec<_>>())
    }

    #[test]
    fn only_a_high_pitch_shortly_before_a_pause_rises() {
        assert_eq!(share_before(30, 20, 1.0), 1.0);
        assert_eq!(share_before(30, 20, 0.0), 0.0);
        assert_eq!(share_before(30, 8, 1.0), 0.0);
        assert_eq!(share_before(80, 20, 1.0), 0.0);
        assert!((0.2..0.8).contains(&share_before(48, 20, 1.0)));
    }
}
