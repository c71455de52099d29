//! Who speaks when. The segmenter finds each chunk's talkers, and clustering joins them up.
//!
//! The clusters describe the original voices, and never leave this module.

mod cluster;

use std::array::from_fn;
use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use speech_privacy_dsp::log_mel::{BANDS, LogMel};

use self::cluster::{Cepstrum, Cluster, WIDTH, nearest};
use crate::segmenter::{CHUNK, Segmenter};
use crate::{Error, seconds};

const FRAME: usize = 160;
/// Of each chunk, only the middle half is believed.
const STEP: usize = CHUNK / 2;
/// 30 dB under a talker's loud frames, there is only the room.
const FAINT: f32 = 1e-3;
/// This bounds memory and time.
const MOST_CLUSTERS: usize = 48;
/// A second. Less cannot stand for a talker.
const FEWEST_FRAMES: f64 = 100.0;
/// Two clusters are two talkers if they lose this much a frame as one.
const DISTINCT: f64 = 6.5;
/// Or less, if the segmenter heard them as two in this share of the smaller one's chunks.
const DISTINCT_IF_HEARD: f64 = 2.0;
const HEARD_APART: f64 = 0.3;
/// A talker's shorter pauses stay within the turn.
const PAUSE: f64 = 0.7;
const PADDING: f64 = 0.1;

static COSINES: LazyLock<[[f64; BANDS]; WIDTH]> = LazyLock::new(|| {
    from_fn(|order| {
        from_fn(|band| (PI * (order + 1) as f64 * (band as f64 + 0.5) / BANDS as f64).cos())
    })
});

/// A stretch of one talker's speech.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Turn {
    pub start: f64,
    pub end: f64,
    /// From 0, in the order that they first speak.
    pub speaker: usize,
}

/// Where two of `turns`, which are in order of their starts, lie over each other.
pub fn overlaps(turns: &[Turn]) -> Vec<(f64, f64)> {
    let mut latest = f64::MIN;
    let overlap = |turn: &Turn| {
        let shared = (turn.start, turn.end.min(latest));
        latest = latest.max(turn.end);
        // Padding alone is no overlap.
        (shared.1 - shared.0 > 2.0 * PADDING).then_some(shared)
    };
    turns.iter().filter_map(overlap).collect()
}

/// Tells apart the talkers of one channel.
pub struct Diarizer {
    segmenter: Arc<Segmenter>,
    /// From the start of the next chunk.
    sound: Vec<f32>,
    chunks: usize,
    clusters: Vec<Cluster>,
    whole: Cluster,
    /// Their speakers are members of clusters.
    turns: Vec<Turn>,
}

fn cepstrum(powers: &[f32; BANDS]) -> Cepstrum {
    let levels = powers.map(|power| f64::from((power + 1e-10).ln()));
    COSINES.each_ref().map(|cosines| cosines.iter().zip(levels).map(|(a, b)| a * b).sum())
}

fn are_distinct(one: &Cluster, other: &Cluster, loss: f64) -> bool {
    let loss = loss * (1.0 / one.frames + 1.0 / other.frames);
    let shared = one.chunks.intersection(&other.chunks).count() as f64;
    let is_heard = shared >= HEARD_APART * one.chunks.len().min(other.chunks.len()) as f64;
    loss >= if is_heard { DISTINCT_IF_HEARD } else { DISTINCT }
}

impl Diarizer {
    /// The most that it tells apart.
    pub const MOST_SPEAKERS: usize = 20;

    /// At the start of a channel.
    pub fn new(segmenter: Arc<Segmenter>) -> Self {
        let (sound, clusters, whole, turns) = Default::default();
        Self { segmenter, sound, chunks: 0, clusters, whole, turns }
    }

    /// Takes more sound.
    pub fn push(&mut self, sound: &[f32]) -> Result<(), Error> {
        self.sound.extend(sound);
        while self.sound.len() >= CHUNK {
            self.hear(CHUNK - STEP / 2)?;
            self.sound.drain(..STEP);
        }
        Ok(())
    }

    /// Notes the next chunk's turns up to its sample `until`.
    fn hear(&mut self, until: usize) -> Result<(), Error> {
        let chunk = &self.sound[..self.sound.len().min(CHUNK)];
        let (activity, mut mel) = (self.segmenter.activity(chunk)?, LogMel::default());
        let spectra: Vec<_> =
            chunk.as_chunks::<FRAME>().0.iter().map(|frame| mel.powers(frame)).collect();
        let talkers = |frame: usize| activity.at(frame * FRAME + FRAME / 2);
        let believed: Vec<_> = (self.chunks.min(1) * STEP / 2 / FRAME..until / FRAME).collect();
        let time = |frame: usize| seconds(self.chunks * STEP + frame * FRAME);
        for talker in 0..3 {
            let (member, speaks) =
                (3 * self.chunks + talker, |frame: usize| talkers(frame) >> talker & 1 == 1);
            if !(0..spectra.len()).any(speaks) {
                continue;
            }
            for run in
                believed.chunk_by(|&a, &b| speaks(a) == speaks(b)).filter(|run| speaks(run[0]))
            {
                self.turns.push(Turn {
                    start: time(run[0]),
                    end: time(run[0] + run.len()),
                    speaker: member,
                });
            }
            let alone = || {
                (0..spectra.len())
                    .filter(|&frame| talkers(frame) == 1 << talker)
                    .map(|frame| &spectra[frame])
            };
            let mut powers: Vec<f32> = alone().map(|bands| bands.iter().sum()).collect();
            powers.sort_by(f32::total_cmp);
            let least = powers.get(powers.len() * 9 / 10).map_or(0.0, |loud| loud * FAINT);
            let mut cluster = Cluster::default();
            alone()
                .filter(|bands| bands.iter().sum::<f32>() > least)
                .for_each(|bands| cluster.add_frame(&cepstrum(bands)));
            (cluster.chunks, cluster.members) = ([self.chunks].into(), vec![member]);
            self.whole = self.whole.pooled(&cluster);
            self.clusters.push(cluster);
        }
        self.chunks += 1;
        self.merge_while(|count, _| count > MOST_CLUSTERS);
        Ok(())
    }

    /// `goes_on` gets the number of clusters, and whether the nearest two seem different talkers.
    fn merge_while(&mut self, goes_on: impl Fn(usize, bool) -> bool) {
        while goes_on(self.clusters.len(), false)
            && let Some((a, b, loss)) = nearest(&self.clusters, &self.whole)
            && goes_on(
                self.clusters.len(),
                are_distinct(&self.clusters[a], &self.clusters[b], loss),
            )
        {
            let merged = self.clusters.swap_remove(a);
            self.clusters[b].absorb(merged);
        }
    }

    /// All turns, in order of their starts. It looks for a number of talkers within `counts`.
    pub fn finish(mut self, counts: RangeInclusive<usize>) -> Result<Vec<Turn>, Error> {
        self.hear(self.sound.len())?;
        let (duration, parts) =
            (seconds((self.chunks - 1) * STEP + self.sound.len()), self.clusters.clone());
        let longest = parts.iter().map(|part| part.frames).fold(0.0, f64::max);
        self.clusters.retain(|cluster| cluster.frames >= FEWEST_FRAMES.min(longest));
        let most = Self::MOST_SPEAKERS.min(*counts.end());
        self.merge_while(|count, differ| count > most || (count > *counts.start() && !differ));
        let mut speakers = vec![0; 3 * self.chunks];
        for part in parts {
            let cost = |cluster: &Cluster| cluster.frames * cluster.spread(&self.whole);
            let losses =
                self.clusters.iter().map(|cluster| cost(&cluster.pooled(&part)) - cost(cluster));
            let speaker =
                losses.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0);
            part.members.iter().for_each(|&member| speakers[member] = speaker);
        }
        self.turns.sort_by(|a, b| a.start.total_cmp(&b.start));
        let (mut order, mut turns) = (Vec::new(), Vec::<Turn>::new());
        for Turn { start, end, speaker: member } in self.turns {
            order.extend(Some(speakers[member]).filter(|new| !order.contains(new)));
            let speaker =
                order.iter().position(|&one| one == speakers[member]).expect("it was added");
            let (start, end) = ((start - PADDING).max(0.0), duration.min(end + PADDING));
            // A pause in which somebody else begins is the end of a turn.
            let is_last = turns.last().is_some_and(|last| last.speaker == speaker);
            let reach = if is_last { PAUSE - 2.0 * PADDING } else { 0.0 };
            match turns.iter_mut().rfind(|turn| turn.speaker == speaker) {
                Some(own) if start <= own.end + reach => own.end = own.end.max(end),
                _ => turns.push(Turn { start, end, speaker }),
            }
        }
        Ok(turns)
    }
}
