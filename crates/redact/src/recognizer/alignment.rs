//! Token times, by dynamic time warping of the decoder's attention (Radford et al.).
//!
//! The path reaches a token about 0.15 s before it is spoken, give or take 0.08 s. The centre of its
//! attention along that part of the path lies about 0.06 s after its onset, give or take 0.03 s.

const SMOOTHING: usize = 3;
/// Frames beyond a token's part of the path that count towards its centre.
const REACH: usize = 5;
/// The path leaves the last token at most this many frames before its end.
const EARLIEST: usize = 17;

/// For each token and frame, how much more its `heads` attend there than other tokens' do.
fn affinities(attention: &[Vec<f32>], heads: usize, frames: usize) -> Vec<Vec<f32>> {
    let (count, stride) = (attention.len() as f32, attention[0].len() / heads);
    let mut sums = vec![vec![0.0; frames]; attention.len()];
    for head in 0..heads {
        let mut rows: Vec<_> =
            attention.iter().map(|row| row[head * stride..][..frames].to_vec()).collect();
        for row in &mut rows {
            let total = row.iter().sum::<f32>() + 1e-9;
            row.iter_mut().for_each(|weight| *weight /= total);
        }
        for frame in 0..frames {
            let mean = rows.iter().map(|row| row[frame]).sum::<f32>() / count;
            let variance = rows.iter().map(|row| (row[frame] - mean).powi(2)).sum::<f32>() / count;
            rows.iter_mut()
                .for_each(|row| row[frame] = (row[frame] - mean) / (variance.sqrt() + 1e-9));
        }
        for (row, sum) in rows.iter().zip(&mut sums) {
            for (frame, sum) in sum.iter_mut().enumerate() {
                let mut near: [_; 2 * SMOOTHING + 1] = std::array::from_fn(|offset| {
                    row[(frame + offset).saturating_sub(SMOOTHING).min(frames - 1)]
                });
                *sum += *near.select_nth_unstable_by(SMOOTHING, f32::total_cmp).1;
            }
        }
    }
    sums
}

/// The frame at which the path reaches each token.
fn path(attention: &[Vec<f32>], heads: usize, frames: usize) -> Vec<usize> {
    let mut best = affinities(attention, heads, frames);
    let before = |best: &[Vec<f32>], token: usize, frame: usize| {
        let steps = [(1, 1), (1, 0), (0, 1)].into_iter();
        let cells =
            steps.filter_map(|(up, back)| token.checked_sub(up).zip(frame.checked_sub(back)));
        cells.max_by(|a, b| best[a.0][a.1].total_cmp(&best[b.0][b.1]))
    };
    for token in 0..best.len() {
        for frame in 0..frames {
            best[token][frame] += before(&best, token, frame).map_or(0.0, |(t, f)| best[t][f]);
        }
    }
    let mut starts = vec![0; best.len()];
    let last = Some((best.len() - 1, frames - 1));
    for (token, frame) in std::iter::successors(last, |&(t, f)| before(&best, t, f)) {
        starts[token] = frame;
    }
    starts
}

/// The frame at which each token begins, and where the last row's would. Only the first `frames`
/// hold sound.
pub fn onsets(attention: &[Vec<f32>], heads: usize, frames: usize) -> Vec<f32> {
    let (path, stride) = (path(attention, heads, frames), attention[0].len() / heads);
    let centre = |(row, part): (&Vec<f32>, &[usize])| {
        let near = part[0].saturating_sub(REACH)..frames.min(part[1] + REACH);
        let weight =
            |frame: usize| row[frame..].iter().step_by(stride).sum::<f32>().powi(2) + 1e-20;
        near.clone().map(|frame| frame as f32 * weight(frame)).sum::<f32>()
            / near.map(weight).sum::<f32>()
    };
    let end = frames.min(path[path.len() - 1] + EARLIEST) as f32;
    let all = attention.iter().zip(path.windows(2)).map(centre).chain([end]);
    let in_order = |latest: &mut f32, onset: f32| {
        *latest = latest.max(onset);
        Some(*latest)
    };
    all.scan(0.0, in_order).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_token_begins_at_its_attentions_peak_and_never_goes_back() {
        let bell = |frame: usize, peak: f32| (-(frame as f32 - peak).powi(2) / 18.0).exp();
        let row = |peak| (0..120).map(|frame| bell(frame, peak)).collect::<Vec<_>>();
        let mut attention = [10.0, 25.0, 50.0, 70.0].map(row);
        // A word that is said twice draws attention to both places.
        attention[2].iter_mut().zip(row(10.0)).for_each(|(own, other)| *own += other);
        let onsets = super::onsets(&attention, 1, 100);
        assert_eq!(
            onsets[..3].iter().map(|frame| frame.round()).collect::<Vec<_>>(),
            [10.0, 25.0, 50.0]
        );
        assert!((70.0..85.0).contains(&onsets[3]));
    }
}
