"""Linear classifiers on one vector a clip."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ..audio import Sound
from ..sampling import Clip, sounds_of

Features = Callable[[Sequence[Sound]], np.ndarray]

DEFAULT_STRENGTH = 0.1
STRENGTHS = (0.1, 0.01, 1.0, 0.001)


def fit(vectors: np.ndarray, groups: Sequence[str], strength: float = DEFAULT_STRENGTH) -> Pipeline:
    model = LogisticRegression(C=strength, class_weight="balanced", max_iter=1000)
    return make_pipeline(StandardScaler(), model).fit(vectors, groups)


def guess(
    features: Features, train: Sequence[Clip], test: Sequence[Clip], tuning: Sequence[Clip] = ()
) -> list[str]:
    """Regularization is chosen on `tuning` if there is any, and is fixed otherwise."""
    vectors, groups = features(sounds_of(train)), [clip.group for clip in train]
    if tuning:
        held_out, truth = features(sounds_of(tuning)), [clip.group for clip in tuning]
        model = max(
            (fit(vectors, groups, strength) for strength in STRENGTHS),
            key=lambda model: balanced_accuracy_score(truth, model.predict(held_out)),
        )
    else:
        model = fit(vectors, groups)
    return model.predict(features(sounds_of(test))).tolist()
