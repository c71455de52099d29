"""The donors' priors for a clip's words, which are aligned with the prediction at every step."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..data.alignment import align, is_speech
from ..data.scripts import Scripts
from ..data.shards import StoredClip


def prior_losses(
    priors: Tensor, log_odds: Tensor, clip: StoredClip | None, known: Scripts
) -> dict[str, Tensor]:
    """Noise has no `clip`."""
    predicted = priors.detach().cpu().numpy()
    scripts = known.of(clip, predicted) if clip else []
    if clip and not scripts:
        return {}
    error, speech = priors.new_zeros(()), np.zeros(len(log_odds), bool)
    for script in scripts:
        places = script.places
        if places is None:
            places = align(predicted[script.donor], script.priors, script.usual_lengths)
        wanted = torch.from_numpy(script.priors[places]).to(priors)
        # Distance, unlike its square, is least at one sound and not between two.
        error = error + (priors[script.donor] - wanted).norm(dim=1).mean()
        speech |= is_speech(script.is_sound[places])
    is_spoken = torch.from_numpy(speech).to(log_odds)
    gate = functional.binary_cross_entropy_with_logits(log_odds, is_spoken)
    return {"priors": 0.1 * error, "pauses": 0.2 * gate}
