//! How much longer each 10 ms becomes. Lengths are in such frames.

use std::ops::Range;

/// Sound this far under the loudest nearby is no speech.
const QUIET_DB: f32 = 28.0;
const NEARBY: usize = 200;
/// A shorter quiet is part of a consonant.
const SHORTEST_PAUSE: usize = 12;
const LONGEST_BREATH: usize = 100;
const STANDARD_BREATH: f32 = 16.0;
const STANDARD_REST: f32 = 45.0;
/// The dip in level that sets one syllable off from the next.
const DIP_DB: f32 = 2.5;
const STANDARD_SYLLABLE: f32 = 19.0;
const STANDARD_VOWEL_SHARE: f32 = 0.78;
/// A talker's pace is the mean of this many syllables to each side.
const PACE_REACH: usize = 20;
/// The part of a syllable's own departure from the pace that is taken away.
const EVENING: f32 = 0.3;
const MOST_STRETCH: f32 = 1.6;

pub struct Loudness {
    pub decibels: f32,
    pub is_hiss: bool,
}

fn around(index: usize, reach: usize, len: usize) -> Range<usize> {
    index.saturating_sub(reach)..len.min(index + reach + 1)
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f32;
    values.sum::<f32>() / count
}

/// Splits `phrase` at the dips in its level.
fn syllables(levels: &[f32], phrase: Range<usize>, into: &mut Vec<Range<usize>>) {
    let (mut start, mut peak, mut dip) = (phrase.start, f32::MIN, phrase.start);
    for index in phrase.clone() {
        let (level, has_dipped) = (levels[index], levels[dip] < peak - DIP_DB);
        if has_dipped && level > levels[dip] + DIP_DB {
            into.push(start..dip);
            (start, peak, dip) = (dip, level, index);
        } else if level > peak || level < levels[dip] {
            (peak, dip) = (peak.max(level), index);
        }
    }
    into.push(start..phrase.end);
}

pub fn stretches(frames: &[Loudness]) -> Vec<f32> {
    let len = frames.len();
    let smoothed = |index| mean(frames[around(index, 2, len)].iter().map(|frame| frame.decibels));
    let levels: Vec<_> = (0..len).map(smoothed).collect();
    let is_quiet = |index: usize| {
        let loudest = levels[around(index, NEARBY, len)].iter().copied().fold(-60.0, f32::max);
        levels[index] < loudest - QUIET_DB
    };
    let quiet: Vec<_> = (0..len).map(is_quiet).collect();

    let (mut stretches, mut spoken) = (vec![1.0; len], Vec::new());
    let (mut phrase_start, mut end) = (0, 0);
    for run in quiet.chunk_by(|a, b| a == b) {
        let start = end;
        end += run.len();
        if run[0] && run.len() >= SHORTEST_PAUSE {
            let standard = if run.len() > LONGEST_BREATH { STANDARD_REST } else { STANDARD_BREATH };
            stretches[start..end].fill(standard / run.len() as f32);
            syllables(&levels, phrase_start..start, &mut spoken);
            phrase_start = end;
        }
    }
    syllables(&levels, phrase_start..len, &mut spoken);
    spoken.retain(|syllable| !syllable.is_empty());

    let is_vowel = |index: usize| !quiet[index] && !frames[index].is_hiss;
    for (number, syllable) in spoken.iter().enumerate() {
        let neighbours = &spoken[around(number, PACE_REACH, spoken.len())];
        let pace = mean(neighbours.iter().map(|one| one.len() as f32));
        let vowels =
            mean(neighbours.iter().map(|one| one.clone().filter(|&i| is_vowel(i)).count() as f32));
        let share = (vowels / pace).clamp(0.5, 0.9);
        let tempo = STANDARD_SYLLABLE / pace * (pace / syllable.len() as f32).powf(EVENING);
        for index in syllable.clone() {
            let balance = match is_vowel(index) {
                true => STANDARD_VOWEL_SHARE / share,
                false => (1.0 - STANDARD_VOWEL_SHARE) / (1.0 - share),
            };
            stretches[index] = (tempo * balance).clamp(1.0 / MOST_STRETCH, MOST_STRETCH);
        }
    }
    stretches
}
