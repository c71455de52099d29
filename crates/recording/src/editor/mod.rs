//! Sends each part of each channel to its voice, to silence, or past the anonymizer.
//!
//! This is the only place where original sound can reach the output, and only where the user said
//! so. What is muted or kept never enters an anonymizer.

mod timeline;
mod voice;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use speech_privacy_anonymizer::Settings;
use speech_privacy_media::Audio;
use speech_privacy_redact::Fill;

use self::timeline::{Edit, Timeline};
use self::voice::{ChannelSet, Voice, amplified};
use crate::channels::Channels;
use crate::span::{Pseudonym, Span};

/// A pseudonym, and the group of channels that it speaks in. The usual one speaks in all at once,
/// so that its anonymizer gives each group another voice.
type Part<'a> = (&'a Pseudonym, Option<usize>);

/// What the kept sound and the pseudo-voices are multiplied by.
#[derive(Clone, Copy)]
pub struct Gains {
    pub kept: f32,
    pub voice: f32,
}

impl Gains {
    pub const UNITY: Self = Self { kept: 1.0, voice: 1.0 };
}

pub struct Editor<'a> {
    track: &'a Audio,
    channels: &'a Channels,
    /// For each channel.
    timelines: Vec<Timeline<'a>>,
    settings_for: &'a dyn Fn(&Pseudonym) -> Settings,
    gains: Gains,
    pub fill: Fill,
    voices: BTreeMap<Part<'a>, Voice<'a>>,
    /// The last frames taken, which begin as silence, and wait here for the voices to fill them in.
    waiting: Vec<f32>,
    frames_taken: u64,
}

impl<'a> Editor<'a> {
    pub fn new(
        track: &'a Audio,
        channels: &'a Channels,
        spans: &'a [Span],
        settings_for: &'a dyn Fn(&Pseudonym) -> Settings,
        gains: Gains,
    ) -> Self {
        let timeline = |channel| {
            let alike = channels.talkers.iter().find(|group| group.contains(&channel));
            Timeline::new(
                spans,
                track.rate_hz(),
                channel,
                alike.expect("each channel is in a group"),
            )
        };
        let timelines = (0..track.channels()).map(timeline).collect();
        let (fill, voices, waiting) = Default::default();
        Self {
            track,
            channels,
            timelines,
            settings_for,
            gains,
            fill,
            voices,
            waiting,
            frames_taken: 0,
        }
    }

    pub fn seconds_taken(&self) -> f64 {
        self.frames_taken as f64 / f64::from(self.track.rate_hz())
    }

    /// Gives the output that `frames` complete.
    pub fn push(&mut self, mut frames: &[f32]) -> Result<Vec<f32>> {
        let channels = self.track.channels();
        while !frames.is_empty() {
            let (edits, lengths): (Vec<_>, Vec<_>) =
                self.timelines.iter_mut().map(|timeline| timeline.at(self.frames_taken)).unzip();
            let count = lengths.into_iter().fold((frames.len() / channels) as u64, u64::min);
            let piece = frames.split_off(..count as usize * channels).expect("it is that long");
            self.edit(piece, &edits)?;
            self.frames_taken += count;
        }
        let owed = self.voices.values().map(Voice::frames_owed).max().unwrap_or(0);
        Ok(self.waiting.drain(..self.waiting.len() - owed * channels).collect())
    }

    /// Gives all that is held.
    pub fn drain(&mut self) -> Result<Vec<f32>> {
        self.voices.values_mut().try_for_each(|voice| voice.drain(&mut self.waiting))?;
        Ok(std::mem::take(&mut self.waiting))
    }

    /// Each channel has one edit for all of `piece`.
    fn edit(&mut self, piece: &[f32], edits: &[Edit<'a>]) -> Result<()> {
        let groups = &self.channels.voices;
        let (mut speaking, mut kept) = (BTreeMap::<Part, ChannelSet>::new(), Vec::new());
        for (channel, &edit) in edits.iter().enumerate() {
            match (edit, groups.iter().position(|group| group.contains(&channel))) {
                (Edit::Mute, _) => {}
                (_, None) => kept.push((channel, channel)),
                (Edit::Keep { source }, _) => kept.push((source, channel)),
                (Edit::Anonymize(_), _) if self.gains.voice == 0.0 => {}
                (Edit::Anonymize(pseudonym), group) => {
                    let part = (pseudonym, group.filter(|_| *pseudonym != Pseudonym::Usual));
                    *speaking.entry(part).or_default() |= 1 << channel;
                }
            }
        }
        for (_, voice) in self.voices.iter_mut().filter(|(part, _)| !speaking.contains_key(part)) {
            voice.drain(&mut self.waiting)?;
        }
        let start = self.waiting.len();
        self.waiting.resize(start + piece.len(), 0.0);
        for channel in (0..edits.len()).filter(|&channel| edits[channel] == Edit::Mute) {
            let slots = self.waiting[start + channel..].iter_mut().step_by(edits.len());
            for (slot, frame) in slots.zip(self.frames_taken..) {
                *slot = self.track.quantize(self.fill.at(frame, self.track.rate_hz()));
            }
        }
        for (source, channel) in kept {
            let frames =
                self.waiting[start..].chunks_mut(edits.len()).zip(piece.chunks(edits.len()));
            for (frame, original) in frames {
                frame[channel] = amplified(self.track, original[source], self.gains.kept);
            }
        }
        for (part @ (pseudonym, group), heard) in speaking {
            let voice = match self.voices.entry(part) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let groups = group.map_or(&groups[..], |index| &groups[index..=index]);
                    let settings = (self.settings_for)(pseudonym);
                    entry.insert(Voice::start(settings, self.track, groups, self.gains.voice)?)
                }
            };
            voice.push(piece, heard, &mut self.waiting)?;
        }
        Ok(())
    }
}
