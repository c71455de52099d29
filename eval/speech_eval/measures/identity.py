"""How well attackers tell who is speaking."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np

from .. import metrics
from ..attackers.probes import Features
from ..attackers.verification import score_trials, train_back_end
from ..metrics import Estimate, Trials
from ..models import features, speaker
from ..plan import Fold
from ..sampling import Clip, sounds_of
from .attributes import anonymized_folds
from .base import Figure, Subject

TABLE = "Equal error rate"


def pooled_rate(trials: Iterable[Trials]) -> Estimate:
    return metrics.equal_error_rate(reduce(operator.add, trials))


def cosine_rate(enrolled: Sequence[Sequence[Clip]], tested: Sequence[Sequence[Clip]]) -> Estimate:
    """The pretrained network's error rate, given each fold's clips as enrolled and as tested."""
    return pooled_rate(
        score_trials(known, *(speaker.embeddings(sounds_of(clips)) for clips in (known, heard)))
        for known, heard in zip(enrolled, tested, strict=True)
    )


def retrained_vectors(fold: Fold, feature_set: Features) -> np.ndarray:
    back_end = train_back_end(fold.train, feature_set(sounds_of(fold.train)))
    return back_end(feature_set(sounds_of(fold.test)))


def vector_rate(folds: Sequence[Fold], vectors: Iterable[np.ndarray]) -> Estimate:
    return pooled_rate(score_trials(f.test, v, v) for f, v in zip(folds, vectors, strict=True))


def retrained_rate(folds: Sequence[Fold], feature_sets: Sequence[Features]) -> Estimate:
    """The best of retrained back ends on each set of features, and on all of them together."""
    each = [[retrained_vectors(fold, vectors) for fold in folds] for vectors in feature_sets]
    fused = [[np.hstack(parts) for parts in zip(*each, strict=True)]] if len(each) > 1 else []
    return metrics.lowest([vector_rate(folds, vectors) for vectors in each + fused])


def identity(subject: Subject) -> Iterator[Figure]:
    clean = subject.plan.identity_folds()
    folds = anonymized_folds(subject, clean)
    tested = [fold.test for fold in folds]
    ignorant = cosine_rate([fold.test for fold in clean], tested)
    lazy = cosine_rate(tested, tested)
    retrained = retrained_rate(folds, [speaker.embeddings, features.spectral_statistics])
    rhythm = retrained_rate(folds, [features.rhythm_statistics])
    yield Figure("eer/ignorant", TABLE, "Ignorant", "%", ignorant)
    yield Figure("eer/lazy", TABLE, "Lazy", "%", lazy)
    # An attacker whose retraining does not help keeps the network as it was.
    yield Figure(
        "eer/informed", TABLE, "Informed, back end", "%", metrics.lowest([lazy, retrained])
    )
    yield Figure("eer/rhythm", TABLE, "Durations only", "%", rhythm)
