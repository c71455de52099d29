//! Sends each part of a track to its voice, to silence, or past the element.
//!
//! This is the only place where original sound can reach the output, and only where the user said
//! so. What is muted or kept never enters an element.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use anyhow::{Result, ensure};
use gst_audio::AudioInfo;

use crate::element::Stage;
use crate::segments::{Action, Role, Span, Timeline};

pub type Cast<'a> = &'a dyn Fn(&Role) -> Result<gst::Element>;

pub struct Editor<'a> {
    timeline: Timeline<'a>,
    cast: Cast<'a>,
    stages: BTreeMap<&'a Role, Stage>,
    speaking: Option<&'a Role>,
    /// Of the channels that are anonymized.
    layout: AudioInfo,
    /// For each channel.
    is_kept: Vec<bool>,
    /// The kept channels' samples, which wait for the others to come out of the element.
    waiting: VecDeque<u8>,
    frames_taken: u64,
}

impl<'a> Editor<'a> {
    /// `kept_channels` count from 1.
    pub fn new(
        whole: &AudioInfo,
        spans: &'a [Span],
        kept_channels: &[u32],
        cast: Cast<'a>,
    ) -> Result<Self> {
        let channels = whole.channels();
        if let Some(&last) = kept_channels.iter().max() {
            ensure!(last <= channels, "it has no channel {last} to keep");
        }
        let is_kept: Vec<_> = (1..=channels).map(|n| kept_channels.contains(&n)).collect();
        let changed = is_kept.iter().filter(|&&is_kept| !is_kept).count() as u32;
        ensure!(changed > 0, "all its channels would be kept, and nothing anonymized");
        Ok(Self {
            timeline: Timeline::new(spans, whole.rate()),
            cast,
            stages: BTreeMap::new(),
            speaking: None,
            layout: AudioInfo::builder(whole.format(), whole.rate(), changed).build()?,
            is_kept,
            waiting: VecDeque::new(),
            frames_taken: 0,
        })
    }

    fn sample_bytes(&self) -> usize {
        self.layout.bps() as usize
    }

    pub fn seconds_taken(&self) -> f64 {
        self.frames_taken as f64 / f64::from(self.layout.rate())
    }

    /// Gives the output that `frames` complete.
    pub fn push(&mut self, mut frames: &[u8]) -> Result<Vec<u8>> {
        let (frame_bytes, mut output) = (self.is_kept.len() * self.sample_bytes(), Vec::new());
        while !frames.is_empty() {
            let (action, lasts) = self.timeline.at(self.frames_taken);
            let count = lasts.min((frames.len() / frame_bytes) as u64);
            let piece = frames.split_off(..count as usize * frame_bytes).expect("it is that long");
            if !matches!(action, Action::Anonymize(role) if Some(role) == self.speaking) {
                output.extend(self.drain()?);
            }
            match action {
                Action::Keep => output.extend(piece),
                Action::Mute => output.resize(output.len() + piece.len(), 0),
                Action::Anonymize(role) => output.extend(self.anonymize(piece, role)?),
            }
            self.frames_taken += count;
        }
        Ok(output)
    }

    /// Gives all that is held.
    pub fn drain(&mut self) -> Result<Vec<u8>> {
        let stage = self.speaking.take().and_then(|role| self.stages.get_mut(role));
        let changed = stage.map(Stage::drain).transpose()?.unwrap_or_default();
        Ok(self.join(&changed))
    }

    fn anonymize(&mut self, frames: &[u8], role: &'a Role) -> Result<Vec<u8>> {
        let mut private = Vec::with_capacity(frames.len());
        for (sample, is_kept) in frames.chunks(self.sample_bytes()).zip(self.is_kept.iter().cycle())
        {
            if *is_kept { self.waiting.extend(sample) } else { private.extend(sample) }
        }
        self.speaking = Some(role);
        let stage = match self.stages.entry(role) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Stage::start((self.cast)(role)?, &self.layout)?),
        };
        let changed = stage.push(private)?;
        Ok(self.join(&changed))
    }

    fn join(&mut self, changed: &[u8]) -> Vec<u8> {
        let (width, mut frames) = (self.sample_bytes(), Vec::with_capacity(changed.len()));
        for mut frame in changed.chunks(self.layout.bpf() as usize) {
            for &is_kept in &self.is_kept {
                if is_kept {
                    frames.extend(self.waiting.drain(..width));
                } else {
                    frames.extend(frame.split_off(..width).expect("a frame has every channel"));
                }
            }
        }
        frames
    }
}
