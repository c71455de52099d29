"""How often each clip is drawn."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ..config import Corpus
from .shards import Description, StoredClip


def _evened(
    weights: np.ndarray, clips: Sequence[StoredClip], group_of: Callable[[Description], object]
) -> np.ndarray:
    """Each group's weight becomes its square root, so a small one is heard, but not by rote."""
    groups = [group_of(clip.about) for clip in clips]
    totals: Counter[object] = Counter()
    for group, weight in zip(groups, weights, strict=True):
        totals[group] += weight
    return weights / np.sqrt([totals[group] for group in groups])


def balanced_chances(clips: Sequence[StoredClip], corpora: Sequence[Corpus]) -> np.ndarray:
    """Each corpus gets its share, and within it languages and speakers are evened out."""
    weights = np.array([clip.steps for clip in clips], float)
    weights = _evened(weights, clips, lambda about: (about.corpus, about.language, about.speaker))
    weights = _evened(weights, clips, lambda about: (about.corpus, about.language))
    folders = np.array([clip.about.corpus for clip in clips])
    for corpus in corpora:
        if (is_own := folders == corpus.folder).any():
            weights[is_own] *= corpus.share / weights[is_own].sum()
    return weights / weights.sum()
