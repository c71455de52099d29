//! The names and numbers of a track.

use std::sync::Arc;

use anyhow::{Result, ensure};
use speech_privacy_media::Decoder;
use speech_privacy_redact::{
    Finder, Finding, Keypad, Listener, Pace, Passage, RATE_HZ, Recognizer, Rules, merged,
};

use super::feed::Feed;
use super::transcript::Transcript;
use crate::channels::Group;
use crate::envelope::Envelope;

pub enum WordSource {
    Recognizer(Arc<Recognizer>),
    Transcript(Transcript),
}

pub struct Redaction {
    pub rules: Arc<Rules>,
    pub source: WordSource,
}

/// What is found in channels that have the same sound.
pub struct Found {
    pub channels: Group,
    pub findings: Vec<Finding>,
    /// Seconds of speech, and those of them that are not English.
    spoken: f64,
    foreign: f64,
}

/// Stereo files often have one signal twice, which need not be heard twice.
pub fn twins(envelope: &Envelope) -> Vec<Group> {
    let (levels, mut groups) = (envelope.channels(), Vec::<Group>::new());
    for channel in 0..levels.len() {
        match groups
            .iter_mut()
            .find(|group| !levels[channel].is_empty() && levels[group[0]] == levels[channel])
        {
            Some(group) => group.push(channel),
            None => groups.push(vec![channel]),
        }
    }
    groups
}

/// Fails if most of the speech was not English.
pub fn ensure_english(found: &[Found]) -> Result<()> {
    let sum = |of: fn(&Found) -> f64| found.iter().map(of).sum::<f64>();
    ensure!(
        2.0 * sum(|one| one.foreign) <= sum(|one| one.spoken),
        "its speech is not English, and only there can names and numbers be found; \
         list the spans in --segments, or give --transcript with --redact-words"
    );
    Ok(())
}

impl Redaction {
    /// `witness` is shown each group's sound, and each passage of the recognizer's.
    pub(crate) fn find(
        &self,
        track: &Decoder,
        envelope: &Envelope,
        progress: &dyn Fn(f64),
        mut witness: impl FnMut(usize, &[f32], &[Passage]),
    ) -> Result<Vec<Found>> {
        let groups = twins(envelope);
        let firsts: Vec<_> = groups.iter().map(|group| vec![group[0]]).collect();
        let mut feed = Feed::new(track.again()?, &firsts, RATE_HZ)?;
        let (recognizer, listed) = match &self.source {
            WordSource::Recognizer(recognizer) => (Some(recognizer), Vec::new()),
            WordSource::Transcript(transcript) => {
                (None, transcript.findings(&self.rules, envelope)?)
            }
        };
        let start = |channels| {
            let listener = recognizer.map(|one| Listener::new(Arc::clone(one), Pace::RECORDING));
            let keypad = self.rules.kinds().numbers.then(Keypad::default);
            let found = Found { channels, findings: listed.clone(), spoken: 0.0, foreign: 0.0 };
            (listener, keypad, Finder::new(Arc::clone(&self.rules)), found)
        };
        let mut all: Vec<_> = groups.into_iter().map(start).collect();
        // No sound stands for the end.
        let mut take = |group: usize, sound: Option<&[f32]>| {
            let (listener, keypad, finder, found) = &mut all[group];
            let hear = |one: &mut Listener| match sound {
                Some(sound) => one.push(sound),
                None => one.finish(),
            };
            let (passages, sound) = (
                listener.as_mut().map(hear).transpose()?.unwrap_or_default(),
                sound.unwrap_or_default(),
            );
            found.findings.extend(keypad.iter_mut().flat_map(|keypad| keypad.push(sound)));
            for passage in &passages {
                found.findings.extend(finder.read(passage)?);
                let spoken = passage.spoken(passage.start, passage.until);
                found.spoken += spoken;
                found.foreign += if passage.is_foreign { spoken } else { 0.0 };
            }
            witness(group, sound, &passages);
            Ok(())
        };
        feed.run(progress, |group, sound| take(group, Some(sound)))?;
        (0..firsts.len()).try_for_each(|group| take(group, None))?;
        let end = feed.seconds();
        let finish = |(.., found): (_, _, _, Found)| {
            let within = merged(found.findings).into_iter().filter(|one| one.start + 0.001 < end);
            Found {
                findings: within.map(|one| Finding { end: one.end.min(end), ..one }).collect(),
                ..found
            }
        };
        Ok(all.into_iter().map(finish).collect())
    }
}
