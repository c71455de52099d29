//! Names and numbers that a result still has, and passages whose words it changed.

use std::f32::consts::TAU;

use anyhow::Result;
use speech_privacy_media::Decoder;
use speech_privacy_redact::{Finding, Passage, RATE_HZ, Word, merged};

use super::{Fault, FaultKind};
use crate::detection::Redaction;
use crate::detection::redaction::{Found, ensure_english, twins};
use crate::envelope::Envelope;

const FRAME: usize = RATE_HZ as usize / Passage::FRAMES_A_SECOND;
/// More sound than this in a finding is more than its padding.
const AUDIBLE: f64 = 0.3;
/// Two hearings put a word no further apart.
const DRIFT: f64 = 1.0;
const FEWEST_CHANGED_WORDS: usize = 3;

/// What one channel says.
#[derive(Clone, Default)]
struct Speech {
    words: Vec<Word>,
    /// For each frame, whether it holds more than silence or the tone of a mute.
    is_open: Vec<bool>,
    waiting: Vec<f32>,
}

impl Speech {
    fn push(&mut self, sound: &[f32], passages: &[Passage]) {
        let settled = passages.iter().flat_map(Passage::settled);
        self.words.extend(settled.map(|word| Word { text: word.plain(), ..*word }));
        self.waiting.extend(sound);
        let turn = 2.0 * (TAU * 1000.0 / RATE_HZ as f32).cos();
        for frame in self.waiting.chunks_exact(FRAME) {
            let notched: f32 = frame.windows(3).map(|x| (x[0] - turn * x[1] + x[2]).powi(2)).sum();
            let whole: f32 = frame.iter().map(|x| x * x).sum();
            self.is_open.push(notched > (1e-3 * whole).max(1e-9 * FRAME as f32));
        }
        self.waiting.drain(..self.waiting.len() / FRAME * FRAME);
    }

    fn open_seconds(&self, start: f64, end: f64) -> f64 {
        let [start, end] =
            [start, end].map(|time| (time * Passage::FRAMES_A_SECOND as f64) as usize);
        let open = self.is_open.iter().take(end).skip(start).filter(|&&is_open| is_open);
        open.count() as f64 / Passage::FRAMES_A_SECOND as f64
    }

    fn has(&self, word: &Word) -> bool {
        let first = self.words.partition_point(|own| own.end < word.start - DRIFT);
        let mut near = self.words[first..].iter().take_while(|own| own.start < word.end + DRIFT);
        near.any(|own| own.text == word.text)
    }

    /// The times of runs of `original`'s words that it lacks, and has not muted.
    fn changes<'a>(&'a self, original: &'a Self) -> impl Iterator<Item = (f64, f64)> {
        let is_changed = |word: &Word| {
            2.0 * self.open_seconds(word.start, word.end) > word.end - word.start && !self.has(word)
        };
        let runs = original.words.chunk_by(move |a, b| is_changed(a) && is_changed(b));
        runs.filter(|run| run.len() >= FEWEST_CHANGED_WORDS)
            .map(|run| (run[0].start, run[run.len() - 1].end))
    }
}

fn hear(
    redaction: &Redaction,
    track: &Decoder,
    progress: &dyn Fn(f64),
) -> Result<(Vec<Found>, Vec<Speech>)> {
    let envelope = Envelope::of(track.again()?, progress)?;
    let mut speech = vec![Speech::default(); twins(&envelope).len()];
    let witness =
        |group: usize, sound: &[f32], passages: &[Passage]| speech[group].push(sound, passages);
    Ok((redaction.find(track, &envelope, progress, witness)?, speech))
}

/// An item counts if the result is heard to have it, or is not muted where the original is.
pub fn faults(
    redaction: &Redaction,
    [original, result]: [&Decoder; 2],
    progress: &dyn Fn(f64),
) -> Result<Vec<Fault>> {
    let (sources, said) = hear(redaction, original, progress)?;
    ensure_english(&sources)?;
    let ((results, speech), mut faults) = (hear(redaction, result, progress)?, Vec::new());
    let has_same_layout = original.audio().channels() == result.audio().channels();
    for (found, speech) in results.iter().zip(&speech) {
        let channel = Some(found.channels[0]).filter(|_| results.len() > 1);
        let is_source = |one: &&Found| {
            !has_same_layout || one.channels.iter().any(|own| found.channels.contains(own))
        };
        let all = sources.iter().filter(is_source).chain([found]).flat_map(|one| &one.findings);
        let items = all.filter(|one| {
            !one.reason.is_doubt() && speech.open_seconds(one.start, one.end) > AUDIBLE
        });
        for Finding { start, end, reason } in merged(items.copied().collect()) {
            faults.push(Fault::at(FaultKind::Audible, start..end, channel, reason.name()));
        }
        if let Some(source) = sources.iter().position(|one| is_source(&one)) {
            faults.extend(
                speech
                    .changes(&said[source])
                    .map(|(start, end)| Fault::at(FaultKind::Changed, start..end, channel, "")),
            );
        }
    }
    Ok(faults)
}
