"""How far predicted priors are from the donors' priors for a clip's words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..data.alignment import ANY_LENGTH, is_speech
from ..data.scripts import Script

# A donor's priors have about so many axes.
AXES, WHITENING_FLOOR = 16, 0.02
FEATURES, REACH_FRAMES = 256, 3
# A short clip's mean error is mostly its words'.
DOUBT_FRAMES = 50
# Beside the donors.
READERS_SLOWNESS = 1.1


def _wanted(script: Script, like: Tensor) -> tuple[Tensor, Tensor]:
    """Each frame's prior, and whether it is speech."""
    parts = script.priors[script.places], is_speech(script.is_sound[script.places])
    return torch.from_numpy(parts[0]).to(like), torch.from_numpy(parts[1]).to(like)


def _in_usual_time(script: Script) -> Script:
    """Pauses keep their lengths."""
    assert script.places is not None
    is_pause, own = script.usual_lengths == ANY_LENGTH, np.bincount(script.places)
    ends = np.where(is_pause, own, READERS_SLOWNESS * script.usual_lengths).cumsum()
    return replace(script, places=np.searchsorted(ends, np.arange(int(ends[-1])) + 0.5))


def prior_losses(priors: Tensor, log_odds: Tensor, scripts: Sequence[Script]) -> dict[str, Tensor]:
    """The scripts are aligned. Noise has none."""
    error, is_spoken = priors.new_zeros(()), torch.zeros_like(log_odds)
    for script in scripts:
        wanted, speech = _wanted(script, priors)
        # Distance, unlike its square, is least at one sound and not between two.
        error = error + (priors[script.donor] - wanted).norm(dim=1).mean()
        is_spoken = is_spoken.maximum(speech)
    gate = functional.binary_cross_entropy_with_logits(log_odds, is_spoken)
    return {"priors": 0.1 * error, "pauses": 0.2 * gate}


class LastingErrors:
    """An error that lasts for a whole clip, and differs between clips, is the speaker's mark.

    An attacker pools a network's view of the output, for which random features stand in here.
    They are held to the donor's own timing, since how long each sound lasts is such a mark too.
    """

    def __init__(self, recited: Sequence[Sequence[Script]], seed: int) -> None:
        self.whitenings = []
        for scripts in recited:
            rows = torch.from_numpy(np.concatenate([s.priors[s.places] for s in scripts])).float()
            variances, axes = torch.linalg.eigh(rows.T.cov())
            spreads = (variances[-AXES:] + WHITENING_FLOOR * variances[-1]).sqrt()
            self.whitenings.append((rows.mean(dim=0), axes[:, -AXES:] / spreads))
        random = torch.Generator().manual_seed(seed)
        self.directions = torch.randn(3 * AXES, FEATURES, generator=random) / (3 * AXES) ** 0.5

    def _features(self, priors: Tensor, donor: int) -> Tensor:
        mean, axes = (one.to(priors) for one in self.whitenings[donor])
        white = (priors - mean) @ axes
        around = torch.cat([white.roll(REACH_FRAMES * way, dims=0) for way in (1, 0, -1)], dim=1)
        return torch.cat([(around @ self.directions.to(priors)).relu(), white], dim=1)

    def _mean_error(self, priors: Tensor, script: Script) -> Tensor:
        _, speech = _wanted(script, priors)
        usual, is_said = _wanted(_in_usual_time(script), priors)
        theirs = is_said @ self._features(usual, script.donor) / is_said.sum().clamp(min=1)
        errors = self._features(priors[script.donor], script.donor) - theirs
        return speech @ errors / (speech.sum() + DOUBT_FRAMES)

    def __call__(self, clips: Sequence[tuple[Tensor, Sequence[Script]]]) -> Tensor:
        """Of each clip's predicted priors, and its script for every donor."""
        errors = torch.stack(
            [torch.stack([self._mean_error(p, s) for s in own]) for p, own in clips]
        )
        return (errors.var(dim=0, correction=0).mean(dim=1) + 1e-12).sqrt().sum()
