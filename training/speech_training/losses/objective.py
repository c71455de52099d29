"""A stage's losses, by the names that a config gives them. Any loss trains any kind of pack.

voice           The frames against the target's.
traits          Cepstra, aperiodicity and pitch. Errors that last for a whole crop cost extra.
features, content, hidden
                The encoder, the bottleneck and the decoder against the target's layers. Under the
                phoneme teacher, the encoder names each step's phoneme.
speech          The chance of speech against the target's.
divergence      The bottleneck against a Gaussian. It also draws the bottleneck's noise.
reconstruction  The input's spectrogram, from the content and a private encoder's code.
perceptual      What Whisper-tiny's encoder hears in the frames and in the target's.
hearing         The same, against the clean clip in other speakers' steps, or an anchor's speech.
asr             Whisper-tiny's transcript against the clip's. It needs `whole_clips` with text.
adversary       Classifiers of speaker, sex and accent in the frames. It needs two classes of each.
realism         A discriminator that knows the donors' real frames.
restraint       The size of a generator's residual.
priors          The donors' priors for the transcript. It needs `whole_clips` with English text.
"""

import math
from collections.abc import Sequence

from torch import Tensor, nn

from ..config import Stage
from ..data.batches import Needs
from ..errors import TrainingError
from ..models.prediction import Perturb
from .adversary import Adversary
from .asr import Asr
from .autoencoder import Divergence, Reconstruction
from .base import Critic, Example, Loss, Resources, Terms
from .distillation import Content, Features, Hidden, Speech, Traits, Voice
from .hearing import Hearing
from .perceptual import Perceptual
from .priors import Priors
from .realism import Realism, Restraint

LOSSES: dict[str, type[Loss]] = {
    loss.__name__.lower(): loss
    for loss in (
        *(Voice, Traits, Speech, Features, Content, Hidden, Divergence, Reconstruction),
        *(Perceptual, Hearing, Asr, Adversary, Realism, Restraint, Priors),
    )
}


def needs_of(stage: Stage) -> Needs:
    for name in stage.losses.keys() - LOSSES.keys():
        raise TrainingError(f"stage {stage.name}: {name} is no loss; there are {', '.join(LOSSES)}")
    each = {name: LOSSES[name].needs for name in stage.losses}
    tests = {name: needs.text for name, needs in each.items() if needs.text}
    if tests and not stage.whole_clips:
        raise TrainingError(f"stage {stage.name}: {min(tests)} needs whole_clips = true")
    suits = (lambda about: all(test(about) for test in tests.values())) if tests else None
    return Needs(suits, any(needs.labels for needs in each.values()))


class Objective(nn.Module):
    def __init__(self, stage: Stage, resources: Resources, samples: Sequence[Example]) -> None:
        super().__init__()
        self.settings = stage.losses
        self.losses = nn.ModuleDict({n: LOSSES[n](resources, samples) for n in stage.losses})
        self.to(resources.device)

    def heads(self) -> list[Tensor]:
        """The weights that learn with the model, and not against it."""
        critics = (part for part in self.modules() if isinstance(part, Critic))
        against = {weight for critic in critics for weight in critic.parameters()}
        return [weight for weight in self.parameters() if weight not in against]

    def _strength(self, name: str, step: int) -> float:
        return min(1, (step + 1) / max(1, self.settings[name].ramp_steps))

    def perturb(self, step: int) -> Perturb:
        def perturbed(normed: Tensor, content: Tensor) -> Tensor:
            for name, loss in self.losses.items():
                content = loss.perturbed(normed, content, self._strength(name, step))
            return content

        return perturbed

    def forward(self, example: Example, step: int, place: int, count: int) -> Terms:
        """Weighted, for the batch at `place` among a step's `count`."""
        terms: Terms = {}
        for name, loss in self.losses.items():
            settings = self.settings[name]
            if place < (taken := math.ceil(settings.share * count)):
                part = example.first_rows(math.ceil(settings.share * len(example.batch.clips)))
                weight = settings.weight * self._strength(name, step) * count / taken
                terms |= {term: weight * value for term, value in loss(part).items()}
        return terms
