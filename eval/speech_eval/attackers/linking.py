"""An attacker who has suspects' speech through the system, and links a call to one of them.

Every array of a recording has one row for each chunk of it.

Each attacker whitens what varies within a speaker, averages the chunks, and compares by cosine.
`pooled` reads the means and spreads that CAM++ makes its embedding from. `early` reads those of
three early layers and of the spectrum. `fine-tuned` is `pooled` after training on the system's
output, and `fused` sums the scores of the three.
"""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize

from . import fine_tuning, probes

Evidence = dict[str, np.ndarray]  # As `campplus.activations` gives it.
Scores = tuple[np.ndarray, np.ndarray]  # By suspect: of each whole call, and of each chunk.

RECIPE = 2
POOLED = "out_nonlinear"
EARLY = ("spectrum", "head", "transit1", "transit2")
ATTACKERS = ("pooled", "early", "fine-tuned", "fused")
SHRINKAGE = 1.0  # Added to every within-speaker variance, as a multiple of their mean.
SEX_LAYERS = (POOLED, "transit1", "spectrum")
SEX_FOLDS = 5
SEX_STRENGTH = 0.01


def joined(parts: Sequence[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def whitening(suspects: Sequence[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """Shrinks what varies between one speaker's chunks, which is mostly the words."""
    # In single precision, standardized scores would turn rounding into a likeness.
    everything = np.vstack(suspects, dtype=np.float64)
    centre, spread = everything.mean(axis=0), everything.std(axis=0)
    # A unit that is almost never active in training must not be magnified.
    spread = np.maximum(spread, 0.05 * spread.mean() + 1e-9)
    residuals = np.vstack([own - own.mean(axis=0) for own in suspects]) / spread
    _, singular, directions = np.linalg.svd(residuals, full_matrices=False)
    floor = SHRINKAGE * np.square(singular).sum() / residuals.shape[1] + 1e-9
    removed = 1 - np.sqrt(floor / (np.square(singular) + floor))

    def whiten(chunks: np.ndarray) -> np.ndarray:
        scaled = (chunks - centre) / spread
        return scaled - (scaled @ directions.T * removed) @ directions

    return whiten


def likeness(
    suspects: Sequence[np.ndarray], calls: Sequence[np.ndarray], background: Sequence[np.ndarray]
) -> Scores:
    """Cosines after whitening. `background` is other people's speech, to learn from."""
    whiten = whitening([*suspects, *background])
    models = normalize(whiten(np.stack([own.mean(axis=0) for own in suspects])))
    spans = np.stack([call.mean(axis=0) for call in calls]), np.vstack(calls)
    # Equal voices must tie, or standardizing would magnify the last digits of the sums.
    whole, chunks = ((normalize(whiten(span)) @ models.T).round(9) for span in spans)
    return whole, chunks


def _fused(parts: Sequence[Scores]) -> Scores:
    whole, chunks = (
        np.sum([(s - s.mean()) / (s.std() + 1e-9) for s in span], 0)
        for span in zip(*parts, strict=True)
    )
    return whole, chunks


def attack(
    suspects: Sequence[Evidence], calls: Sequence[Evidence], background: Sequence[Evidence]
) -> dict[str, Scores]:
    """Each attacker's scores. None of them learns from the calls."""
    groups = suspects, calls, background
    by_layer = {
        layer: likeness(*([own[layer] for own in group] for group in groups))
        for layer in (POOLED, *EARLY)
    }
    network = fine_tuning.fine_tuned([own["frames"] for own in (*suspects, *background)])
    found = [
        by_layer[POOLED],
        _fused([by_layer[layer] for layer in EARLY]),
        likeness(*([network(own["frames"]) for own in group] for group in groups)),
    ]
    return dict(zip(ATTACKERS, [*found, _fused(found)], strict=True))


def normalized(scores: np.ndarray, is_trial: np.ndarray) -> np.ndarray:
    """Some suspects resemble everyone, so each one's scores are standardized over their trials."""
    tried: np.ma.MaskedArray = np.ma.masked_array(scores, ~is_trial)
    return ((tried - tried.mean(axis=0)) / (tried.std(axis=0) + 1e-9)).filled(-np.inf)


def odds_of_female(
    speakers: Sequence[Evidence], sexes: Sequence[str]
) -> dict[str, list[np.ndarray]]:
    """By layer, log odds for each speaker's chunks, from a probe that learnt on other speakers."""
    labels = np.array(sexes) == "F"
    folds = StratifiedKFold(min(SEX_FOLDS, labels.sum(), (~labels).sum()))

    def by_speaker(chunks: Sequence[np.ndarray]) -> list[np.ndarray]:
        odds: dict[int, np.ndarray] = {}
        for known, unknown in folds.split(labels, labels):
            truth = [sexes[at] == "F" for at in known for _ in chunks[at]]
            probe = probes.fit(np.vstack([chunks[at] for at in known]), truth, SEX_STRENGTH)
            odds |= {at: probe.decision_function(chunks[at]) for at in unknown}
        return [odds[at] for at in range(len(chunks))]

    return {layer: by_speaker([own[layer] for own in speakers]) for layer in SEX_LAYERS}
