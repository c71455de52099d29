"""Networks that train against the model, each with an optimizer of its own."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.classes import ATTRIBUTES, classes_of, label_of
from ..data.shards import Description
from ..losses.voice import speech_in, traits
from ..models.discriminator import STRIDE
from ..models.layers import ConvNext
from .batches import Batch

RATE = 1.5e-3
UNKNOWN = -1


class Critic(nn.Module):
    def __init__(self, network: nn.Module, device: torch.device) -> None:
        super().__init__()
        self.network, self.weights = network.to(device), list(network.parameters())
        self.optimizer = torch.optim.AdamW(self.weights, RATE, (0.5, 0.99), fused=True)

    def learn(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward(inputs=self.weights)
        nn.utils.clip_grad_norm_(self.weights, 1)
        self.optimizer.step()

    def get_extra_state(self) -> dict[str, Any]:
        return self.optimizer.state_dict()

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state)


def _in_speech(values: Tensor, frames: Tensor) -> Tensor:
    weights = speech_in(frames)[:, ::STRIDE]
    return (values.mean(dim=2, keepdim=True) * weights).sum() / (weights.sum() + 1)


class Realism(Critic):
    """Makes the spoken frames pass for the many-language teacher's, which are not averages."""

    def _error(self, frames: Tensor, is_real: bool) -> Tensor:
        log_odds = self.network(frames)
        return _in_speech(functional.softplus(-log_odds if is_real else log_odds), frames)

    def forward(self, spoken: Tensor, batch: Batch) -> dict[str, Tensor]:
        assert batch.lifelike is not None
        real = batch.lifelike[: len(spoken)]
        self.learn(self._error(real, is_real=True) + self._error(spoken.detach(), is_real=False))
        return {"realism": self._error(spoken, is_real=True)}


class Classifier(nn.Module):
    """It hears the voice frames, as an attacker does, and pools them over a whole crop."""

    def __init__(self, size: int, width: int, classes: int) -> None:
        super().__init__()
        self.scaling = nn.BatchNorm1d(size, affine=False)
        blocks = (ConvNext(width, taps=7, ahead=3) for _ in range(2))
        self.frames = nn.Sequential(nn.Linear(size, width), *blocks)
        self.verdict = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * width, classes))

    def forward(self, steps: Tensor, is_speech: Tensor) -> Tensor:
        frames = self.frames(self.scaling(steps.flatten(0, 1)).view_as(steps))
        shares = is_speech / (is_speech.sum(dim=1, keepdim=True) + 1e-3)
        mean = (frames * shares).sum(dim=1)
        variance = ((frames - mean[:, None]).square() * shares).sum(dim=1)
        return self.verdict(torch.cat([mean, (variance + 1e-4).sqrt()], dim=1))


def _steps(frames: Tensor) -> Tensor:
    return traits(frames).unflatten(1, (-1, 2)).flatten(2)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1)


class Adversary(Critic):
    """Each crop must leave the classifier of its attribute with no better guess than a blind one.

    Were the model paid for a wrong guess, it would only fool the classifier, and hide nothing.
    """

    def __init__(self, clips: Sequence[Description], sample: Batch, width: int) -> None:
        classes = [
            {name: number for number, name in enumerate(classes_of(clips, attribute))}
            for attribute in ATTRIBUTES
        ]
        self.sizes, device = list(map(len, classes)), sample.frames.device
        super().__init__(Classifier(_steps(sample.frames).shape[2], width, sum(self.sizes)), device)
        each = [
            [own.get(label_of(about, attribute), UNKNOWN) for about in clips]
            for attribute, own in zip(ATTRIBUTES, classes, strict=True)
        ]
        self.labels = torch.tensor(each, device=device)

    def _guesses(self, frames: Tensor, batch: Batch) -> list[Tensor]:
        scores = self.network(_steps(frames), speech_in(batch.frames)[:, ::2])
        return [one.log_softmax(dim=1) for one in scores.split(self.sizes, dim=1)]

    def forward(self, frames: Tensor, batch: Batch) -> dict[str, Tensor]:
        labels = self.labels[:, batch.numbers]
        # The corpora that name speakers and accents are all English, so only English is judged.
        is_judged = (labels != UNKNOWN) & (batch.is_speech & batch.takes_phonemes)[:, 0, 0]
        errors = (
            _mean(functional.nll_loss(guess, right, ignore_index=UNKNOWN, reduction="none"), own)
            for guess, right, own in zip(
                self._guesses(frames.detach(), batch), labels, is_judged, strict=True
            )
        )
        self.learn(sum(errors))
        total = frames.new_zeros(())
        for guess, own, is_chosen in zip(
            self._guesses(frames, batch), is_judged, batch.attributes.T, strict=True
        ):
            blind = ((own.float() @ guess.detach().exp()) + 1e-6) / (own.sum() + 1e-3)
            total = total + _mean((blind * (blind.log() - guess)).sum(dim=1), own * is_chosen)
        return {"adversary": total / len(ATTRIBUTES)}
