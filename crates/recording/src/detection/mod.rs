//! The analyzer that listens: for names and numbers to mute, and for talkers to give voices.

pub(crate) mod feed;
pub(crate) mod redaction;
mod transcript;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use speech_privacy_media::Decoder;
use speech_privacy_redact::{Diarizer, Finding, RATE_HZ, Segmenter, Turn, overlaps};

use self::feed::Feed;
pub use self::redaction::{Redaction, WordSource};
pub use self::transcript::Transcript;
use crate::channels::by_talkers;
use crate::envelope::Envelope;
use crate::job::{Analyzer, Job};
use crate::segments::label;
use crate::span::{Action, Channel, Pseudonym, Span};

pub struct Speakers {
    pub segmenter: Arc<Segmenter>,
    /// In the whole recording. Otherwise it is estimated.
    pub count: Option<usize>,
}

#[derive(Default)]
pub struct Detector {
    pub redaction: Option<Redaction>,
    pub speakers: Option<Speakers>,
}

#[derive(Default)]
struct Detected {
    mutes: Vec<(Channel, Finding)>,
    turns: Vec<(Channel, Turn)>,
}

impl Speakers {
    /// Channels with other talkers are heard apart, and their talkers are counted on.
    fn turns(
        &self,
        track: Decoder,
        envelope: &Envelope,
        progress: &dyn Fn(f64),
    ) -> Result<Vec<(Channel, Turn)>> {
        let groups = by_talkers(envelope);
        let mut diarizers: Vec<_> =
            groups.iter().map(|_| Diarizer::new(Arc::clone(&self.segmenter))).collect();
        Feed::new(track, &groups, RATE_HZ)?
            .run(progress, |group, sound| Ok(diarizers[group].push(sound)?))?;
        // Each of the other groups has at least one of the talkers.
        let most = |count: usize| count.saturating_sub(groups.len() - 1).max(1);
        let counts = self.count.map_or(1..=usize::MAX, |count| {
            if groups.len() == 1 { count..=count } else { 1..=most(count) }
        });
        let (mut all, mut earlier) = (Vec::new(), 0);
        for (group, diarizer) in groups.iter().zip(diarizers) {
            let channel = if groups.len() == 1 { Channel::All } else { Channel::One(group[0]) };
            let turns = diarizer.finish(counts.clone())?;
            all.extend(
                turns
                    .iter()
                    .map(|&turn| (channel, Turn { speaker: earlier + turn.speaker, ..turn })),
            );
            earlier += turns.iter().map(|turn| turn.speaker + 1).max().unwrap_or(0);
        }
        Ok(all)
    }
}

/// Each finding in its own channels, unless they cannot be named or all have the same findings.
fn mutes(found: &[redaction::Found], has_one_track: bool) -> Vec<(Channel, Finding)> {
    let placed = |channel, one: &redaction::Found| -> Vec<_> {
        one.findings.iter().map(|&finding| (channel, finding)).collect()
    };
    match found {
        _ if !has_one_track => found.iter().flat_map(|one| placed(Channel::All, one)).collect(),
        [first, rest @ ..] if rest.iter().all(|one| one.findings == first.findings) => {
            placed(Channel::All, first)
        }
        _ => (found.iter())
            .flat_map(|one| one.channels.iter().flat_map(|&own| placed(Channel::One(own), one)))
            .collect(),
    }
}

impl Detector {
    fn detect(&self, job: &Job) -> Result<Detected> {
        let (tracks, mut detected) =
            (job.media.tracks()?.collect::<Result<Vec<_>>>()?, Detected::default());
        // Spans hold for every track, and a channel's number means another in each.
        let has_one_track = tracks.len() == 1;
        ensure!(
            has_one_track || self.speakers.is_none(),
            "talkers cannot be told apart in several audio tracks; leave out --speakers"
        );
        for track in tracks {
            let envelope = Envelope::of(track.again()?, &job.progress("Comparing channels"))?;
            if let Some(redaction) = &self.redaction {
                let found =
                    redaction.find(&track, &envelope, &job.progress("Listening"), |_, _, _| {})?;
                redaction::ensure_english(&found)?;
                detected.mutes.extend(mutes(&found, has_one_track));
            }
            if let Some(speakers) = &self.speakers {
                detected.turns =
                    speakers.turns(track, &envelope, &job.progress("Telling talkers apart"))?;
            }
        }
        Ok(detected)
    }

    fn detect_in(&self, job: &Job) -> Result<Detected> {
        self.detect(job).with_context(|| format!("cannot analyze {}", job.media.input.name()))
    }

    /// What it finds, as Audacity's labels in order of time.
    pub fn labels(&self, job: &Job) -> Result<Vec<String>> {
        let Detected { mutes, turns } = self.detect_in(job)?;
        let mut rows = Vec::new();
        let mut add = |start: f64, end, action: &str, reason, channel| {
            rows.push((start, label::line(start, end, action, reason, channel)));
        };
        // Before the turn that begins with it, whose voice is then the one that is heard.
        for own in turns.chunk_by(|a, b| a.0 == b.0) {
            for (start, end) in overlaps(&own.iter().map(|one| one.1).collect::<Vec<_>>()) {
                add(start, end, "anonymize", Some("overlap"), own[0].0);
            }
        }
        for (channel, Turn { start, end, speaker }) in turns {
            add(start, end, &label::speaker(speaker), None, channel);
        }
        for (channel, Finding { start, end, reason }) in mutes {
            add(start, end, "mute", Some(reason.name()), channel);
        }
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(rows.into_iter().map(|row| row.1).collect())
    }
}

impl Analyzer for Detector {
    fn spans(&self, job: &Job) -> Result<Vec<Span>> {
        let Detected { mutes, turns } = self.detect_in(job)?;
        let span = |channel, start, end, action| Span {
            line: None,
            start,
            end,
            has_speaker: action != Action::Mute,
            action,
            channel,
        };
        let mutes =
            mutes.into_iter().map(|(channel, one)| span(channel, one.start, one.end, Action::Mute));
        let voice =
            |turn: Turn| Action::Anonymize(Pseudonym::Speaker(label::speaker(turn.speaker)));
        Ok(mutes
            .chain(
                turns
                    .into_iter()
                    .map(|(channel, turn)| span(channel, turn.start, turn.end, voice(turn))),
            )
            .collect())
    }

    fn settings(&self) -> Vec<(&'static str, Value)> {
        let mut all = Vec::new();
        if let Some(Redaction { rules, .. }) = &self.redaction {
            let terms = Sha256::digest(rules.terms().spellings().collect::<Vec<_>>().join("\n"));
            all.push(("redact", json!(rules.kinds().to_string())));
            all.push(("redact_words", json!(format!("{terms:x}"))));
        }
        all.extend(
            self.speakers
                .iter()
                .map(|one| ("speakers", one.count.map_or(json!("auto"), Value::from))),
        );
        all
    }
}
