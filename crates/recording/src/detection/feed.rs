//! A track's channels as analyzers hear them: one by one, at one rate.

use anyhow::Result;
use speech_privacy_anonymizer::Downmix;
use speech_privacy_dsp::Converter;
use speech_privacy_media::Decoder;

use crate::channels::Group;

pub struct Feed<'a> {
    track: Decoder<'a>,
    groups: Vec<(Group, Downmix, Converter)>,
    /// Each group's sound that has not been taken.
    pub sounds: Vec<Vec<f32>>,
    frames: u64,
}

impl<'a> Feed<'a> {
    /// Each group is mixed to one signal.
    pub fn new(track: Decoder<'a>, groups: &[Group], rate_hz: u32) -> Result<Self> {
        let own_rate = track.audio().rate_hz();
        let start = |group: &Group| {
            let downmix = Downmix::new(own_rate, group.len(), 0..group.len());
            Ok((group.clone(), downmix, Converter::new(own_rate, rate_hz)?))
        };
        let sounds = vec![Vec::new(); groups.len()];
        Ok(Self {
            track,
            groups: groups.iter().map(start).collect::<Result<_>>()?,
            sounds,
            frames: 0,
        })
    }

    pub fn of_each_channel(track: Decoder<'a>, rate_hz: u32) -> Result<Self> {
        let groups: Vec<_> = (0..track.audio().channels()).map(|channel| vec![channel]).collect();
        Self::new(track, &groups, rate_hz)
    }

    /// Adds to the sounds, unless the track has ended.
    pub fn advance(&mut self, progress: &dyn Fn(f64)) -> Result<bool> {
        let Some(samples) = self.track.next_frames(progress)? else { return Ok(false) };
        let frames = samples.chunks(self.track.audio().channels());
        let mut mono = vec![0.0; frames.len()];
        for ((group, downmix, converter), sound) in self.groups.iter_mut().zip(&mut self.sounds) {
            let own = frames.clone().flat_map(|frame| group.iter().map(|&channel| frame[channel]));
            downmix.read(&own.collect::<Vec<_>>(), &mut mono);
            converter.push(mono.iter().copied(), sound)?;
        }
        self.frames += mono.len() as u64;
        Ok(true)
    }

    /// Hands over each group's number and its next sound, to the end of the track.
    pub fn run(
        &mut self,
        progress: &dyn Fn(f64),
        mut take: impl FnMut(usize, &[f32]) -> Result<()>,
    ) -> Result<()> {
        while self.advance(progress)? {
            for (group, sound) in self.sounds.iter_mut().enumerate() {
                take(group, sound)?;
                sound.clear();
            }
        }
        Ok(())
    }

    /// How much has been read.
    pub fn seconds(&self) -> f64 {
        self.frames as f64 / f64::from(self.track.audio().rate_hz())
    }
}
