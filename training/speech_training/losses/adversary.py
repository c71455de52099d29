"""The model is trained against a classifier of the batch's attribute.

The classifier hears the voice frames, as an attacker does, and pools them over a whole crop.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.batches import Needs
from ..data.classes import ATTRIBUTES, class_chances, label_of
from ..models.layers import ConvNext
from ..models.prediction import Prediction
from .base import Critic, Example, Loss, Resources, Terms
from .voice import traits

WIDTH = 48
CLASSIFIER_STEPS, CLASSIFIER_CROPS, CLASSIFIER_RATE = 5, 12, 2e-3
# The classifier learns from this many recent crops, and not from the batch that it is judged on.
REMEMBERED_CROPS = 512
# Past chance, the classifier would only be fooled, and could learn the trick.
MOST_CONFUSION = 1.1


class Classifier(nn.Module):
    def __init__(self, size: int, classes: int) -> None:
        super().__init__()
        self.frames = nn.Sequential(nn.Linear(size, WIDTH), ConvNext(WIDTH, taps=7, ahead=3))
        self.verdict = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * WIDTH, classes))

    def forward(self, crops: Tensor) -> Tensor:
        """Each step is its traits, and then its chance of being speech."""
        frames, speech = self.frames(crops[..., :-1]), crops[..., -1:]
        shares = speech / (speech.sum(dim=1, keepdim=True) + 1e-3)
        mean = (frames * shares).sum(dim=1)
        variance = ((frames - mean[:, None]).square() * shares).sum(dim=1)
        return self.verdict(torch.cat([mean, (variance + 1e-4).sqrt()], dim=1))


class Contest(nn.Module):
    crops: Tensor
    labels: Tensor
    count: Tensor

    def __init__(self, chances: Mapping[str, float], steps: int, size: int) -> None:
        super().__init__()
        self.classes = {name: number for number, name in enumerate(chances)}
        self.entropy = torch.special.entr(torch.tensor(list(chances.values()))).sum().item()
        self.critic = Critic(Classifier(size, len(chances)), CLASSIFIER_RATE)
        self.register_buffer("crops", torch.zeros(REMEMBERED_CROPS, steps, size + 1))
        self.register_buffer("labels", torch.zeros(REMEMBERED_CROPS, dtype=torch.long))
        self.register_buffer("count", torch.zeros((), dtype=torch.long))

    def _confusion(self, crops: Tensor, labels: Tensor) -> Tensor:
        """Cross-entropy over that of a blind guess, so that 1 is chance for any classes."""
        return functional.cross_entropy(self.critic.network(crops), labels) / self.entropy

    def forward(self, crops: Tensor, labels: Tensor) -> Tensor:
        known = min(int(self.count), REMEMBERED_CROPS)
        for _ in range(CLASSIFIER_STEPS if known else 0):
            chosen = torch.randint(known, (CLASSIFIER_CROPS,))
            self.critic.learn({"guess": self._confusion(self.crops[chosen], self.labels[chosen])})
        places = (int(self.count) + torch.arange(len(crops))) % REMEMBERED_CROPS
        fitted = functional.pad(crops.detach(), (0, 0, 0, self.crops.shape[1] - crops.shape[1]))
        self.crops[places], self.labels[places] = fitted, labels
        self.count += len(crops)
        return self._confusion(crops, labels)


def _heard(prediction: Prediction) -> Tensor:
    """Each step's two frames as traits, and its chance of being speech."""
    pairs = traits(prediction.frames).unflatten(1, (-1, 2)).flatten(2)
    return torch.cat([pairs, prediction.speech], dim=2)


class Adversary(Loss):
    needs = Needs(labels=True)
    mean: Tensor
    spread: Tensor

    def __init__(self, resources: Resources, samples: Sequence[Example]) -> None:
        super().__init__(resources, samples)
        clips, heard = resources.descriptions(), [_heard(one.prediction) for one in samples]
        steps, size = heard[0].shape[1], heard[0].shape[2] - 1
        # Traits differ in spread a hundredfold. The chance of speech stays as it is.
        spread, mean = torch.std_mean(torch.cat([one.flatten(0, 1) for one in heard]), dim=0)
        spread[-1], mean[-1] = 1, 0
        self.register_buffer("mean", mean)
        self.register_buffer("spread", spread.clamp(min=0.01))
        self.contests = nn.ModuleDict(
            {name: Contest(class_chances(clips, name), steps, size) for name in ATTRIBUTES}
        )

    def forward(self, example: Example) -> Terms:
        batch = example.batch
        contest = self.contests[batch.attribute]
        names = [label_of(clip.about, batch.attribute) for clip in batch.clips]
        if not (rows := [row for row, name in enumerate(names) if name in contest.classes]):
            return {}
        crops = (_heard(example.prediction)[rows] - self.mean) / self.spread
        labels = torch.tensor([contest.classes[names[row]] for row in rows], device=crops.device)
        confusion = contest(crops, labels).clamp(max=MOST_CONFUSION)
        return {f"{batch.attribute} adversary": MOST_CONFUSION - confusion}
