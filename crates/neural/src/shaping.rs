//! From the model's voice frames to a vocoder's, in a given voice.
//!
//! `training/speech_training/data/voice_frames.py` defines the model's side.

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, Sum};
use serde::Deserialize;
use speech_privacy_dsp::vocoder::{BIN_HZ, BINS, Frame, RATE_HZ};

use crate::Voice;
use crate::manifest::require;

const ENVELOPE_POINTS: usize = 64;
const APERIODICITY_POINTS: usize = 6;
const PITCH: usize = ENVELOPE_POINTS + APERIODICITY_POINTS;
const VOICING: usize = PITCH + 1;
pub const FRAME_VALUES: usize = VOICING + 1;

/// The envelope is ln(1 + power / `FLOOR`) / `SCALE`.
const FLOOR: f32 = 1e-7;
const SCALE: f32 = 4.0;
const PITCH_SCALE: f32 = 4.0;
/// A model's zero is never exact. Anything under this is silence.
const SILENT_ENVELOPE: f32 = 0.15;
const LOUDEST_ENVELOPE: f32 = 4.5;
/// Expansion moves levels away from this one, a vowel's peak, and so keeps the loudness.
const USUAL_PEAK: f32 = 3.3;
/// Formants stand out from the mean of this many points to each side.
const CONTRAST_REACH: usize = 5;
/// The upper contrast sets in over these points, from 630 to 1280 Hz. A sharper first formant rings.
const UPPER_POINTS: [f32; 2] = [16.0, 26.0];

/// Regression gives averages, which are duller than speech. These restore some of what is lost.
#[derive(Deserialize, Clone, Copy)]
pub struct Rendering {
    pub contrast: f32,
    /// Added to the contrast above the first formant.
    #[serde(default)]
    pub upper_contrast: f32,
    pub intonation: f32,
    #[serde(default)]
    pub expansion: f32,
    /// The log odds at which harmonics begin, and at which they have their full share.
    #[serde(default = "abrupt_voicing")]
    pub voicing: [f32; 2],
    /// Whether the pitch rises where the speaker's is high.
    #[serde(default)]
    pub pitch_code: bool,
}

fn abrupt_voicing() -> [f32; 2] {
    [-1.0, 1.0]
}

impl Rendering {
    /// Says what is wrong, if anything.
    pub fn check(&self) -> Result<(), String> {
        let Rendering { contrast, intonation, expansion, voicing: [none, full], .. } = *self;
        require((0.0..=2.0).contains(&contrast), "contrast is not from 0 to 2")?;
        require((0.0..=2.0).contains(&self.upper_contrast), "upper_contrast is not from 0 to 2")?;
        require((0.0..=4.0).contains(&intonation), "intonation is not from 0 to 4")?;
        require((0.0..=1.0).contains(&expansion), "expansion is not from 0 to 1")?;
        require((0.1..=20.0).contains(&(full - none)), "voicing does not rise by 0.1 to 20")
    }
}

/// Where a bin lies among points that are evenly spaced in mels.
#[derive(Clone, Copy)]
struct Place {
    below: usize,
    above_share: f32,
}

impl Place {
    fn new(hz: f32, points: usize) -> Self {
        let mel = |hz: f32| (hz / 700.0).ln_1p();
        let place = (mel(hz) / mel(RATE_HZ as f32 / 2.0)).min(1.0) * (points - 1) as f32;
        let below = (place as usize).min(points - 2);
        Self { below, above_share: place - below as f32 }
    }
}

fn read_all(places: &[Place; BINS], points: &[f32]) -> [f32; BINS] {
    let mut values = [0.0; BINS];
    for (value, &Place { below, above_share }) in values.iter_mut().zip(places) {
        *value = points[below] + (points[below + 1] - points[below]) * above_share;
    }
    values
}

/// A voice's warp and tilt, bin by bin.
pub struct Shaping {
    envelope_places: [Place; BINS],
    aperiodicity_places: [Place; BINS],
    gains: [f32; BINS],
    pitch_hz: f32,
    rendering: Rendering,
}

impl Shaping {
    pub fn new(voice: &Voice, rendering: Rendering) -> Self {
        let hz = |bin: usize| bin as f32 * BIN_HZ;
        let places =
            |points| std::array::from_fn(|b| Place::new(hz(b) / voice.formant_scale, points));
        let gain = |bin| {
            // Formants that move down leave the top of the band with nothing to say.
            let beyond = (hz(bin) / voice.formant_scale / (RATE_HZ as f32 / 2.0) - 1.0).max(0.0);
            10f32.powf((voice.tilt_at(hz(bin)) - 60.0 * beyond) / 10.0)
        };
        Self {
            envelope_places: places(ENVELOPE_POINTS),
            aperiodicity_places: places(APERIODICITY_POINTS),
            gains: std::array::from_fn(gain),
            pitch_hz: voice.pitch_hz,
            rendering,
        }
    }

    /// The model's own intonation, in octaves from the voice's usual pitch.
    pub fn predicted_octaves(&self, values: &[f32; FRAME_VALUES]) -> f32 {
        self.rendering.intonation * (values[PITCH] / PITCH_SCALE / std::f32::consts::LN_2)
    }

    /// `octaves` is the intonation, and `gain` scales the power.
    pub fn frame(&self, values: &[f32; FRAME_VALUES], octaves: f32, gain: f32) -> Frame {
        let envelope = self.sharpened(&values[..ENVELOPE_POINTS]);
        let silence = (SCALE * SILENT_ENVELOPE).exp();
        let mut power = read_all(&self.envelope_places, &envelope.map(|point| SCALE * point));
        Exp {}.map_mut(&mut power);
        for (power, tilt) in power.iter_mut().zip(&self.gains) {
            *power = FLOOR * (*power - silence).max(0.0) * tilt * gain;
        }
        let [none, full] = self.rendering.voicing;
        let voicing = ((values[VOICING] - none) / (full - none)).clamp(0.0, 1.0);
        let mut noise_share = read_all(&self.aperiodicity_places, &values[ENVELOPE_POINTS..PITCH]);
        for share in &mut noise_share {
            *share = 1.0 - voicing * (1.0 - share.clamp(0.001, 1.0).powi(2));
        }
        let pitch_hz = (self.pitch_hz * octaves.clamp(-0.7, 0.8).exp2()).clamp(50.0, 600.0);
        Frame { power, noise_share, pitch_hz }
    }

    /// Deepens peaks and valleys, at the same loudness.
    fn sharpened(&self, points: &[f32]) -> [f32; ENVELOPE_POINTS] {
        let Rendering { contrast, upper_contrast, expansion, .. } = self.rendering;
        let [from, to] = UPPER_POINTS;
        let expanded = |level: f32| level + expansion * (level - USUAL_PEAK);
        let plain: [f32; ENVELOPE_POINTS] =
            std::array::from_fn(|point| expanded(points[point]).clamp(0.0, LOUDEST_ENVELOPE));
        let sharp: [f32; ENVELOPE_POINTS] = std::array::from_fn(|point| {
            let reach = CONTRAST_REACH.min(point).min(ENVELOPE_POINTS - 1 - point);
            let around = &plain[point - reach..=point + reach];
            let mean = around.iter().sum::<f32>() / around.len() as f32;
            let upper = ((point as f32 - from) / (to - from)).clamp(0.0, 1.0);
            plain[point] + (contrast + upper * upper_contrast) * (plain[point] - mean)
        });
        let loudness = |points: [f32; ENVELOPE_POINTS]| {
            let mut powers = points.map(|point| SCALE * point);
            Exp {}.map_mut(&mut powers);
            Sum::new(&powers).dispatch().ln()
        };
        let excess = (loudness(sharp) - loudness(plain)) / SCALE;
        sharp.map(|point| point - excess)
    }
}
