"""The identity attackers that take minutes."""

from collections.abc import Iterator

import numpy as np

from .. import metrics
from ..attackers import unshifting
from ..attackers.fine_tuning import fine_tuned_embeddings
from ..attackers.verification import score_trials
from ..metrics import Trials
from ..models import features, speaker
from ..plan import Fold
from ..sampling import sounds_of
from .attributes import anonymized_folds
from .base import Figure, Subject
from .identity import TABLE, pooled_rate, retrained_vectors, vector_rate


def pitch_search(subject: Subject) -> Iterator[Figure]:
    def trials(fold: Fold, formant_share: float) -> Trials:
        heard = sounds_of(subject.anonymized(subject.plan.costly_among(fold.test)))
        versions = unshifting.embeddings_of_shifts(heard, formant_share)
        return score_trials(fold.test, speaker.embeddings(sounds_of(fold.test)), versions)

    folds = subject.plan.identity_folds()
    rates = [pooled_rate(trials(f, share) for f in folds) for share in unshifting.FORMANT_SHARES]
    yield Figure("eer/pitch-search", TABLE, "Pitch search", "%", metrics.lowest(rates))


def fine_tuned_network(subject: Subject) -> Iterator[Figure]:
    folds = anonymized_folds(subject, subject.plan.identity_folds())
    scorings = []
    for fold in folds:
        embeddings = fine_tuned_embeddings(fold.train)
        with_back_end = retrained_vectors(fold, embeddings)
        fused = np.hstack([with_back_end, retrained_vectors(fold, features.spectral_statistics)])
        scorings.append([embeddings(sounds_of(fold.test)), with_back_end, fused])
    rates = [vector_rate(folds, vectors) for vectors in zip(*scorings, strict=True)]
    yield Figure("eer/fine-tuned", TABLE, "Informed, fine-tuned", "%", metrics.lowest(rates))
