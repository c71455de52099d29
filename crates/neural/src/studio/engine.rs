//! One stream, in chunks that overlap.
//!
//! ```text
//! encoded     | behind |            hop            | ahead |
//! vocoded   |1|1|                                  |
//! output      |             hop                  |
//! ```
//!
//! The vocoder is given the same frames and noise on both sides of a seam, so it leaves none.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use speech_privacy_dsp::pitch::Retuner;
use speech_privacy_dsp::{Engine, EngineError, Timing, resample_block, vocoder};

use super::content_encoder::{self, BLOCK};
use super::language::LanguageChoice;
use super::multilingual::Heard;
use super::plain_voice::PlainVoice;
use super::rise::{self, Cue};
use super::vocoder::Phrase;
use super::{BLOCK_MS, FRAMES_A_BLOCK, StudioModel};
use crate::Voice;
use crate::control::ChannelVoice;
use crate::prosody::{HIGH_OCTAVES, KeptIntonation, Prosody};
use crate::shaping::Shaping;
use crate::talker::MainTalker;

const HOP_BLOCKS: usize = 20;
const BLOCKS_BEHIND: usize = 3;
const BLOCKS_AHEAD: usize = 2;
/// On each side of the output, for the vocoder's convolutions.
const MARGIN_BLOCKS: usize = 1;
const DELAY_BLOCKS: usize = MARGIN_BLOCKS + BLOCKS_AHEAD;
pub const HOLD: Duration = Duration::from_millis(((HOP_BLOCKS + DELAY_BLOCKS) * BLOCK_MS) as u64);
/// For streams that have room for all that the vocoder makes.
const WIDE_RATE_HZ: u32 = 24_000;
/// The main talker and their pitch are judged this many frames early.
const FRAMES_AHEAD: usize = 8;
/// Under this, a sample is a resampler's rounding.
const SILENT: f32 = 1e-9;
/// From these log odds of speech up to 0, a frame fades in.
const SILENT_LOG_ODDS: f32 = -2.0;

/// What one of the models made of a chunk.
enum Content {
    English(Vec<f32>),
    Other(Vec<Heard>, Box<Shaping>),
}

/// For the English vocoder.
struct Frame {
    values: Vec<f32>,
    /// Zero for all but English speech.
    gain: f32,
    /// The pitch code's, from 0 to 1.
    rise: f32,
}

impl Frame {
    fn silent(width: usize) -> Self {
        Self { values: vec![0.0; width], gain: 0.0, rise: 0.0 }
    }
}

pub struct StudioEngine {
    model: Arc<StudioModel>,
    choice: ChannelVoice,
    talker: MainTalker,
    kept_intonation: Option<KeptIntonation>,
    retuner: Retuner,
    language: LanguageChoice,
    plain_voice: PlainVoice,
    /// In samples.
    block: usize,
    /// The content encoder's input, newest last.
    window: Vec<f32>,
    /// The last chunk's frames that the next one's margins need.
    frames: Vec<Frame>,
    blocks_spoken: u64,
    /// How the last chunk went on. The next fades in from it, as its voice may be another.
    tail: Vec<f32>,
}

/// From the first block that has something in it to the last.
fn occupied<T>(items: &[T], a_block: usize, is_something: impl Fn(&T) -> bool) -> Range<usize> {
    let first = items.iter().position(&is_something);
    let span = first.zip(items.iter().rposition(&is_something));
    span.map_or(0..0, |(first, last)| first / a_block..last / a_block + 1)
}

fn scaled(blocks: &Range<usize>, a_block: usize) -> Range<usize> {
    blocks.start * a_block..blocks.end * a_block
}

impl StudioEngine {
    pub fn new(
        model: Arc<StudioModel>,
        choice: ChannelVoice,
        prosody: Prosody,
    ) -> Result<Self, EngineError> {
        let has_code = model.manifest.rendering.pitch_code;
        let kept_intonation = KeptIntonation::of(prosody, has_code, FRAMES_AHEAD);
        let (language, plain_voice, window, frames, tail) = Default::default();
        let talker = MainTalker::new(content_encoder::RATE_HZ, FRAMES_AHEAD / 2)?;
        Ok(Self {
            model,
            choice,
            talker,
            kept_intonation,
            retuner: Retuner::new(content_encoder::RATE_HZ)?,
            language,
            plain_voice,
            block: 0,
            window,
            frames,
            blocks_spoken: 0,
            tail,
        })
    }

    fn frame_len(&self) -> usize {
        self.block / FRAMES_A_BLOCK
    }

    /// The window's `blocks`, at the models' rate.
    fn narrowed(&self, blocks: &Range<usize>) -> Vec<f32> {
        let sound = &self.window[scaled(blocks, self.block)];
        if self.block == BLOCK {
            return sound.into();
        }
        let mut narrow = vec![0.0; blocks.len() * BLOCK];
        resample_block(sound, &mut narrow, &|_| 1.0);
        narrow
    }

    /// Runs the model for the language of the `wanted` frames, which are among those of `blocks`.
    fn hear(
        &mut self,
        blocks: &Range<usize>,
        wanted: Range<usize>,
    ) -> Result<Content, EngineError> {
        let sound = self.narrowed(blocks);
        let StudioModel { manifest, content_encoder, multilingual, .. } = &*self.model;
        let Some((model, own)) = multilingual.as_ref().zip(manifest.multilingual.as_ref()) else {
            return Ok(Content::English(content_encoder.encode(&sound)?));
        };
        let pitch_hz = self.choice.voice(&manifest.voices).pitch_hz;
        let voice = Voice { pitch_hz, ..self.choice.voice(&own.voices) };
        let frames = model.hear(&sound, &voice.blend)?;
        let over = |least| frames[wanted.clone()].iter().filter(move |f| f.speech_log_odds > least);
        let english = self.language.log_odds(over(0.0).map(|frame| frame.english_log_odds));
        // Either model would be silent without speech, and this one has run already.
        if english < own.english_from || over(SILENT_LOG_ODDS).next().is_none() {
            return Ok(Content::Other(frames, Shaping::new(&voice, own.rendering).into()));
        }
        let mut values = content_encoder.encode(&sound)?;
        // The English model hears words in music and tones, so the detector must agree.
        let log_odds = values.chunks_mut(content_encoder.frame_values).flat_map(<[_]>::last_mut);
        log_odds.zip(&frames).for_each(|(odds, frame)| *odds = odds.min(frame.speech_log_odds));
        Ok(Content::English(values))
    }

    /// Adds a hop of frames. The silence around a short recording is not encoded, and costs nothing.
    fn encode(&mut self) -> Result<(), EngineError> {
        let width = self.model.content_encoder.frame_values;
        let wanted = scaled(&(BLOCKS_BEHIND..BLOCKS_BEHIND + HOP_BLOCKS), FRAMES_A_BLOCK);
        let blocks = occupied(&self.window, self.block, |sample| sample.abs() > SILENT);
        let encoded = scaled(&blocks, FRAMES_A_BLOCK);
        let (first, end) = (wanted.start.max(encoded.start), wanted.end.min(encoded.end));
        let (content, last) = if first < end {
            (self.hear(&blocks, first - encoded.start..end - encoded.start)?, encoded.len() - 1)
        } else {
            (Content::English(vec![0.0; width]), 0)
        };
        let (frame_len, mut loudness) = (self.frame_len(), 0.0);
        for index in wanted {
            let nearest = index.saturating_sub(encoded.start).min(last);
            let (log_odds, predicted) = match &content {
                _ if !encoded.contains(&index) => (f32::MIN, 0.0),
                Content::English(values) => (values[(nearest + 1) * width - 1], 0.0),
                Content::Other(frames, shaping) => {
                    let Heard { voice_frame, speech_log_odds, .. } = &frames[nearest];
                    (*speech_log_odds, shaping.predicted_octaves(voice_frame))
                }
            };
            if index % 2 == 0 {
                let step = &self.window[(index + FRAMES_AHEAD) * frame_len..][..2 * frame_len];
                loudness = self.talker.gain(step, log_odds > 0.0).sqrt();
            }
            let (kept, pitch) = (self.kept_intonation.as_mut(), self.talker.pitches()[index % 2]);
            let octaves = kept.map_or(predicted, |kept| kept.push(pitch, predicted));
            let gain = loudness * (1.0 - log_odds / SILENT_LOG_ODDS).clamp(0.0, 1.0);
            match &content {
                Content::English(values) => {
                    let values = values[nearest * width..][..width].to_vec();
                    let rise = self.kept_intonation.as_ref().map_or(0.0, KeptIntonation::rise);
                    self.frames.push(Frame { values, gain, rise });
                    self.plain_voice.push(&vocoder::Frame::SILENT);
                }
                Content::Other(frames, shaping) => {
                    self.frames.push(Frame::silent(width));
                    let values = &frames[nearest].voice_frame;
                    self.plain_voice.push(&shaping.frame(values, octaves, gain * gain));
                }
            }
        }
        Ok(())
    }

    /// The English of all the frames, margins included.
    fn render(&self) -> Result<Vec<f32>, EngineError> {
        let mut sound = vec![0.0; self.frames.len() * self.frame_len()];
        let spoken = occupied(&self.frames, FRAMES_A_BLOCK, |frame| frame.gain > 0.0);
        if spoken.end <= MARGIN_BLOCKS {
            return Ok(sound);
        }
        let end = (spoken.end + MARGIN_BLOCKS).min(self.frames.len() / FRAMES_A_BLOCK);
        let blocks = spoken.start.saturating_sub(MARGIN_BLOCKS)..end;
        let frames = self.frames[scaled(&blocks, FRAMES_A_BLOCK)].iter();
        let frames: Vec<_> = frames.map(|frame| frame.values.as_slice()).collect();
        let phrase =
            Phrase { frames: &frames, first_block: self.blocks_spoken + blocks.start as u64 };
        let StudioModel { manifest, vocoder, .. } = &*self.model;
        let voice = self.choice.voice(&manifest.voices);
        vocoder.render(&phrase, &voice, manifest, &mut sound[scaled(&blocks, self.block)])?;
        let mut before = 0.0;
        for (frame, samples) in self.frames.iter().zip(sound.chunks_mut(self.frame_len())) {
            let slope = (frame.gain - before) / samples.len() as f32;
            for (index, sample) in samples.iter_mut().enumerate() {
                *sample = (*sample * (before + slope * index as f32)).clamp(-1.0, 1.0);
            }
            before = frame.gain;
        }
        Ok(sound)
    }

    /// Takes a hop that is ahead by the retuner's delay.
    fn add_rises(&mut self, hop: &mut [f32]) {
        let high_hz = self.choice.voice(&self.model.manifest.voices).pitch_hz * HIGH_OCTAVES.exp2();
        let frames = &self.frames[MARGIN_BLOCKS * FRAMES_A_BLOCK..];
        let cue = |frame: &Frame| Cue { is_speech: frame.gain > 0.0, height: frame.rise };
        let cues: Vec<_> = frames.iter().map(cue).collect();
        for (at, samples) in hop.chunks_mut(self.frame_len()).enumerate() {
            self.retuner.process(samples, high_hz, rise::share(&cues[at..]));
            samples.iter_mut().for_each(|sample| *sample = sample.clamp(-1.0, 1.0));
        }
    }
}

impl Engine for StudioEngine {
    fn configure(&mut self, stream_rate_hz: u32) -> Result<Timing, EngineError> {
        let rate_hz = if stream_rate_hz > content_encoder::RATE_HZ {
            WIDE_RATE_HZ
        } else {
            content_encoder::RATE_HZ
        };
        self.talker.set_rate(rate_hz)?;
        self.retuner = Retuner::new(rate_hz)?;
        self.block = rate_hz as usize * BLOCK_MS / 1000;
        self.window.resize((BLOCKS_BEHIND + HOP_BLOCKS + BLOCKS_AHEAD) * self.block, 0.0);
        self.tail.resize(self.frame_len(), 0.0);
        self.reset_signal();
        Ok(Timing { rate_hz, hop: HOP_BLOCKS * self.block, delay: DELAY_BLOCKS * self.block })
    }

    fn process_hop(&mut self, input: &[f32], output: &mut [f32]) -> Result<(), EngineError> {
        self.choice.catch_up();
        self.window.drain(..input.len());
        self.window.extend_from_slice(input);
        self.encode()?;
        let mut sound = self.render()?;
        self.plain_voice.add_to(&mut sound, self.frames.len());
        let start = MARGIN_BLOCKS * self.block + self.retuner.delay();
        let (hop, after) = sound[start..].split_at(output.len());
        output.copy_from_slice(hop);
        let fade_len = self.tail.len() as f32;
        for (index, (sample, old)) in output.iter_mut().zip(&mut self.tail).enumerate() {
            *sample = *old + (*sample - *old) * index as f32 / fade_len;
            *old = after[index];
        }
        self.add_rises(output);
        self.frames.drain(..HOP_BLOCKS * FRAMES_A_BLOCK);
        self.plain_voice.drop_first(HOP_BLOCKS * FRAMES_A_BLOCK);
        self.blocks_spoken += HOP_BLOCKS as u64;
        Ok(())
    }

    fn reset_signal(&mut self) {
        self.window.fill(0.0);
        self.tail.fill(0.0);
        self.talker.wipe();
        self.retuner.wipe();
        self.frames.drain(..).for_each(|mut frame| frame.values.fill(0.0));
        let silent = || Frame::silent(self.model.content_encoder.frame_values);
        self.frames.resize_with(2 * MARGIN_BLOCKS * FRAMES_A_BLOCK, silent);
        self.plain_voice.wipe(self.frames.len());
        self.kept_intonation.iter_mut().for_each(KeptIntonation::wipe);
        self.blocks_spoken = 0;
    }
}
