"""Same-sex speaker verification trials, and a back end that is retrained for them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.covariance import ledoit_wolf
from sklearn.preprocessing import StandardScaler, normalize

from ..metrics import Trials
from ..sampling import Clip

ENROLMENT_CLIPS = 5


def _by_speaker(clips: Sequence[Clip]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, clip in enumerate(clips):
        positions[clip.speaker].append(position)
    return positions


def score_trials(clips: Sequence[Clip], enrolled: np.ndarray, tested: np.ndarray) -> Trials:
    """Scores each clip by cosine against every speaker of its sex, enrolled on other clips.

    Row i of both arrays belongs to `clips[i]`, and `tested` may cover only the first clips. It may
    also hold several versions of each clip, on a middle axis, of which the best match counts.
    """
    positions = _by_speaker(clips)
    enrolled = normalize(enrolled)
    tests, claimed, scores = [], [], []
    for position, (clip, vectors) in enumerate(zip(clips, tested, strict=False)):
        versions = normalize(np.atleast_2d(vectors))
        rank = positions[clip.speaker].index(position)
        for own in positions.values():
            if len(own) < 2 or clips[own[0]].group != clip.group:
                continue
            # The clips after this one's rank, so a clip is never part of its own enrolment.
            following = np.arange(rank + 1, rank + min(len(own), ENROLMENT_CLIPS + 1))
            model = enrolled[np.take(own, following, mode="wrap")].mean(axis=0)
            tests.append(clip)
            claimed.append(clips[own[0]])
            scores.append((versions @ model).max() / (np.linalg.norm(model) + 1e-12))
    return Trials(tests, claimed, np.round(scores, 6))


def train_back_end(
    clips: Sequence[Clip], vectors: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Within-class covariance normalization: shrinks what varies between one speaker's clips."""
    scaler = StandardScaler().fit(vectors)
    # A unit that is almost never active in training must not be magnified.
    scaler.scale_ = np.maximum(scaler.scale_, 0.05 * np.median(scaler.scale_))
    scaled = scaler.transform(vectors).astype(float)
    residuals = np.vstack(
        [scaled[own] - scaled[own].mean(0) for own in _by_speaker(clips).values()]
    )
    variances, directions = np.linalg.eigh(ledoit_wolf(residuals, assume_centered=True)[0])
    whitening = directions / np.sqrt(np.maximum(variances, 0) + 0.1 * variances.mean() + 1e-9)
    return lambda unseen: normalize(scaler.transform(unseen) @ whitening)
