//! Tells sustained speech from thumps, ringtones and melodies, which the model may take for speech.
//!
//! Speech is a run of vowels that move, and that differ from one another. A note holds still, an
//! alarm repeats itself, and a thump is soon over.

use speech_privacy_dsp::pitch::{VOWEL_BANDS, Voiced, Vowel, VowelFinder};

/// Of this many recent sounds, `LEAST_VOWELS` must be spoken. That takes about 1.5 s.
const RECENT: usize = 8;
pub const LEAST_VOWELS: usize = 5;
const LEAST_MOVEMENT: f32 = 0.025;
/// How far a usual vowel's spectrum is from the one most like it, in decibels.
const LEAST_VARIETY: f32 = 3.0;
/// After this many steps with nothing voiced, a run is over.
const LONGEST_PAUSE: usize = 150;

#[derive(Clone, Copy, Default)]
pub struct Spoken {
    pub vowel: Vowel,
    pub level: f32,
}

pub struct SpeechFinder {
    vowels: VowelFinder,
    /// Oldest first, with `None` for a sound that was not spoken.
    recent: [Option<Spoken>; RECENT],
    spoken: [Spoken; RECENT],
    /// The model's last verdicts, one in each bit.
    verdicts: u8,
    pause: usize,
}

impl SpeechFinder {
    pub fn new(rate_hz: u32) -> Self {
        let (recent, spoken) = Default::default();
        Self { vowels: VowelFinder::new(rate_hz), recent, spoken, verdicts: 0, pause: 0 }
    }

    /// Takes a step. If it ends a vowel that the model took for speech, gives that, and with it the
    /// recent ones if they are sustained speech.
    pub fn push(
        &mut self,
        input: &[f32],
        voiced: Option<Voiced>,
        level: f32,
        is_speech: bool,
    ) -> Option<(Spoken, &[Spoken])> {
        self.verdicts = (self.verdicts << 1 | u8::from(is_speech)) & 0b111;
        self.pause = self.pause.saturating_add(1);
        let vowel = self.vowels.push(input, voiced)?;
        if std::mem::take(&mut self.pause) > LONGEST_PAUSE {
            self.recent.fill(None);
        }
        let is_spoken = self.verdicts != 0 && vowel.movement > LEAST_MOVEMENT;
        self.recent.rotate_left(1);
        self.recent[RECENT - 1] = is_spoken.then_some(Spoken { vowel, level });
        let mut count = 0;
        for spoken in self.recent.iter().flatten() {
            self.spoken[count] = *spoken;
            count += 1;
        }
        let spoken = &self.spoken[..count];
        let is_sustained = is_spoken && count >= LEAST_VOWELS && is_varied(spoken);
        let run = if is_sustained { spoken } else { &[] };
        (self.verdicts != 0).then_some((Spoken { vowel, level }, run))
    }

    pub fn wipe(&mut self) {
        self.vowels.wipe();
        (self.recent, self.spoken, self.verdicts) = Default::default();
    }
}

fn is_varied(spoken: &[Spoken]) -> bool {
    let are_alike = |one: &Spoken, other: &Spoken| {
        let bands = one.vowel.spectrum.iter().zip(other.vowel.spectrum);
        let square_sum: f32 = bands.map(|(one, other)| (one - other).powi(2)).sum();
        square_sum / (VOWEL_BANDS as f32) < LEAST_VARIETY.powi(2)
    };
    let is_unique =
        |one: &&Spoken| spoken.iter().filter(|other| are_alike(one, other)).count() == 1;
    2 * spoken.iter().filter(is_unique).count() > spoken.len()
}
