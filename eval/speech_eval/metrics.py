"""Error rates and accuracies, each with a bootstrap over speakers.

Intervals are 95%, from 1,000 resamples. Where there are too few speakers, turns, clips or streams
stand in for them. They leave out the luck of an attacker's training.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jiwer
import numpy as np

from .errors import NotMeasurable
from .sampling import Clip, speakers_by_group

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """`values[0]` is the measured value, and the rest come from resampling the speakers.

    The resamples depend only on who the speakers are, so the difference of two systems' values
    on the same clips is a paired bootstrap.
    """

    values: np.ndarray
    by_speaker: dict[str, float] = field(default_factory=dict)
    clips: int = 0

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def interval(self) -> tuple[float, float] | None:
        if len(self.values) == 1:
            return None
        low, high = np.percentile(self.values[1:], [2.5, 97.5])
        return float(low), float(high)

    def in_percent(self) -> str:
        low, high = self.interval or (self.value, self.value)
        return f"{100 * self.value:.1f} ({100 * low:.1f} to {100 * high:.1f})"

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.values - other.values, clips=self.clips)

    def over(self, other: "Estimate") -> "Estimate":
        """A resample in which `other` is 0 takes the least that it is in any other."""
        floor = other.values[other.values > 0].min()
        return Estimate(self.values / np.maximum(other.values, floor), clips=self.clips)


@dataclass(frozen=True)
class Trials:
    """Verification scores: how much clip `tests[i]` sounded like speaker `claimed[i]`."""

    tests: list[Clip]
    claimed: list[Clip]  # Any clip of the enrolled speaker.
    scores: np.ndarray

    def __add__(self, other: "Trials") -> "Trials":
        scores = np.concatenate([self.scores, other.scores])
        return Trials(self.tests + other.tests, self.claimed + other.claimed, scores)


class _Resampling:
    """How often each speaker is drawn in each resample. Every group keeps its size."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        groups = speakers_by_group(clips).values()
        self.speakers = [speaker for group in groups for speaker in group]
        random = np.random.default_rng(0)
        draws = [random.multinomial(len(g), [1 / len(g)] * len(g), RESAMPLES) for g in groups]
        self.counts = np.vstack([np.ones(len(self.speakers)), np.hstack(draws)])

    def indices(self, clips: Iterable[Clip]) -> np.ndarray:
        index = {speaker: at for at, speaker in enumerate(self.speakers)}
        return np.array([index[clip.speaker] for clip in clips])


def ratio(clips: Sequence[Clip], amounts: Iterable[float], totals: Iterable[float]) -> Estimate:
    """The sum of `amounts` over the sum of `totals`."""
    resampling = _Resampling(clips)
    owners = resampling.indices(clips)
    amount, total = (np.bincount(owners, list(column)) for column in (amounts, totals))
    by_speaker = dict(zip(resampling.speakers, (amount / total).tolist(), strict=True))
    values = (resampling.counts @ amount) / (resampling.counts @ total)
    return Estimate(values, by_speaker, len(clips))


def mean(clips: Sequence[Clip], values: Iterable[float]) -> Estimate:
    return ratio(clips, values, np.ones(len(clips)))


def balanced_accuracy(clips: Sequence[Clip], correct: Iterable[float]) -> Estimate:
    """The mean of each group's accuracy, so that always guessing one group scores chance."""
    resampling = _Resampling(clips)
    owners, hits = resampling.indices(clips), np.array(list(correct), dtype=float)
    weights = resampling.counts[:, owners]
    groups = np.array([clip.group for clip in clips])
    recalls = [
        weights[:, groups == group] @ hits[groups == group] / weights[:, groups == group].sum(1)
        for group in np.unique(groups)
    ]
    return Estimate(np.mean(recalls, axis=0), mean(clips, hits).by_speaker, len(clips))


def error_rates(
    clips: Sequence[Clip], references: Sequence[str], transcripts: Sequence[str]
) -> tuple[Estimate, Estimate]:
    """Word and character error rates of normalized text. Edits are pooled, not rates averaged."""
    kept = [row for row in zip(clips, references, transcripts, strict=True) if row[1].strip()]
    if not kept:
        raise NotMeasurable("the transcripts have no words")

    def rate(align: Callable[[str, str], Any]) -> Estimate:
        counts = [align(reference, transcript) for _, reference, transcript in kept]
        edits = [c.substitutions + c.deletions + c.insertions for c in counts]
        lengths = [c.substitutions + c.deletions + c.hits for c in counts]
        return ratio([row[0] for row in kept], edits, lengths)

    return rate(jiwer.process_words), rate(jiwer.process_characters)


def _edits_by_part(parts: Sequence[Sequence[str]], transcript: Sequence[str]) -> np.ndarray:
    """Aligns a transcript with several references in a row, and gives each its share of edits."""
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    edits = np.zeros(len(parts))
    if len(owners):
        reference = " ".join(token for part in parts for token in part)
        for chunk in jiwer.process_words(reference, " ".join(transcript)).alignments[0]:
            if chunk.type == "insert":
                edits[owners[max(0, chunk.ref_start_idx - 1)]] += (
                    chunk.hyp_end_idx - chunk.hyp_start_idx
                )
            elif chunk.type != "equal":
                np.add.at(edits, owners[chunk.ref_start_idx : chunk.ref_end_idx], 1)
    return edits


def capped_error_rate(
    clips: Sequence[Clip],
    references: Sequence[Sequence[Sequence[str]]],
    transcripts: Sequence[Sequence[str]],
) -> Estimate:
    """`references` has, for each transcript, the tokens of each clip that it covers.

    A clip counts as at most wholly lost, so that a recognizer's loop cannot swamp a small sample.
    """
    lengths = np.array([len(part) for parts in references for part in parts])
    if not lengths.any():
        raise NotMeasurable("the transcripts have no words")
    edits = np.concatenate(list(map(_edits_by_part, references, transcripts)))
    spoken = [clip for clip, length in zip(clips, lengths, strict=True) if length]
    return ratio(spoken, np.minimum(edits, lengths)[lengths > 0], lengths[lengths > 0])


def _crossing(targets: np.ndarray, impostors: np.ndarray, cuts: np.ndarray) -> float:
    """Where misses equal false alarms, given trial weights in rising order of score."""
    if not targets.any() or not impostors.any():
        return np.nan
    misses = np.append(0, np.cumsum(targets)[cuts]) / targets.sum()
    false_alarms = 1 - np.append(0, np.cumsum(impostors)[cuts]) / impostors.sum()
    return float(np.interp(0, misses - false_alarms, misses))


def equal_error_rate(trials: Trials) -> Estimate:
    """A speaker drawn twice counts twice, both as the one tested and as the one impersonated."""
    resampling = _Resampling([*trials.tests, *trials.claimed])
    order = np.argsort(trials.scores)
    tested = resampling.indices(trials.tests)[order]
    claimed = resampling.indices(trials.claimed)[order]
    same = tested == claimed
    if same.all() or not same.any():
        raise NotMeasurable("verification needs two clips each from two speakers of one sex")
    # No threshold falls between equal scores.
    cuts = np.flatnonzero(np.append(np.diff(trials.scores[order]) > 0, True))
    values = np.array(
        [
            _crossing(count[tested] * same, count[tested] * count[claimed] * ~same, cuts)
            for count in resampling.counts
        ]
    )
    by_speaker = {
        speaker: _crossing(same & (claimed == at), ~same & (claimed == at), cuts)
        for at, speaker in enumerate(resampling.speakers)
    }
    return Estimate(
        np.nan_to_num(values, nan=values[0]),
        {speaker: rate for speaker, rate in by_speaker.items() if not np.isnan(rate)},
        len(set(trials.tests)),
    )


def lowest_tenth(estimate: Estimate) -> Estimate:
    """The mean of the tenth of the speakers whose own figures are lowest."""
    own = np.array([value for _, value in sorted(estimate.by_speaker.items())])
    draws = np.random.default_rng(0).integers(len(own), size=(RESAMPLES, len(own)))
    ranked = np.sort(np.vstack([own, own[draws]]), axis=1)
    return Estimate(ranked[:, : max(1, round(len(own) / 10))].mean(axis=1), clips=estimate.clips)


def highest(estimates: Sequence[Estimate]) -> Estimate:
    """The best attacker's accuracy, chosen anew in each resample."""
    best = max(estimates, key=lambda estimate: estimate.value)
    return Estimate(np.max([e.values for e in estimates], axis=0), best.by_speaker, best.clips)


def lowest(estimates: Sequence[Estimate]) -> Estimate:
    """The best attacker's error rate, chosen anew in each resample."""
    best = min(estimates, key=lambda estimate: estimate.value)
    return Estimate(np.min([e.values for e in estimates], axis=0), best.by_speaker, best.clips)


def contour_correlation(before_hz: np.ndarray, after_hz: np.ndarray) -> float:
    """Pearson's correlation of log pitch where both are voiced; 0 if no melody is left."""
    length = min(len(before_hz), len(after_hz))
    both = np.stack([before_hz[:length], after_hz[:length]])
    voiced = np.log(both[:, (both > 0).all(axis=0)])
    if voiced.shape[1] < 10 or voiced.std(axis=1).min() < 1e-6:
        return 0.0
    return float(np.corrcoef(voiced)[0, 1])
