"""Trains studio's denoiser."""

import torch
from speech_eval.cache import steps
from torch import Tensor
from torch.nn import functional

from .config import DenoiserSettings
from .mixtures import Mixtures
from .models.denoiser import Denoiser
from .optimizer import Soap, find_gradients
from .timing import STEPS_A_SECOND
from .trainer import Trainer

RATE, WEIGHT_DECAY = 2e-3, 0.05
# Up to the element's chunk.
CROP_STEPS = (100, 150, 200, 400)
COMPRESSION, PHASE_WEIGHT = 0.3, 0.3
# Speech that is taken out is gone, while wav2vec2 may hear past noise that is left.
LOST_SPEECH_WEIGHT = 2


def _compressed(spectra: Tensor) -> tuple[Tensor, Tensor]:
    """Magnitudes, and the spectra that have them."""
    power = spectra.square().sum(dim=2, keepdim=True) + 1e-6
    magnitudes = (power.log() * (COMPRESSION / 2)).exp()
    return magnitudes, spectra * (magnitudes * power.rsqrt())


def spectral_loss(ours: Tensor, clean: Tensor) -> Tensor:
    """On compressed spectra (Braun and Tashev, 2021)."""
    (magnitudes, spectra), (wanted, wanted_spectra) = _compressed(ours), _compressed(clean)
    errors = functional.leaky_relu(wanted - magnitudes, LOST_SPEECH_WEIGHT**-0.5)
    return errors.square().mean() + PHASE_WEIGHT * (spectra - wanted_spectra).square().mean()


class DenoiserTrainer(Trainer[Denoiser]):
    def __init__(self, settings: DenoiserSettings, mixtures: Mixtures, seed: int) -> None:
        torch.manual_seed(seed)
        super().__init__(Denoiser().to(mixtures.store.device), settings, seed)
        self.seconds, self.mixtures = settings.seconds, mixtures
        self.optimizer = Soap([{"params": list(self.model.parameters()), "lr": RATE}], WEIGHT_DECAY)

    def _learn(self, rate_scale: float) -> dict[str, Tensor]:
        model, length = self.model, CROP_STEPS[int(torch.randint(len(CROP_STEPS), ()))]
        count = max(1, round(self.seconds * STEPS_A_SECOND / length))
        noisy, clean = map(model.spectra, self.mixtures.draw(count, length))
        losses = {"spectra": spectral_loss(model.masked(noisy), clean)}
        find_gradients(self.optimizer, losses)
        self.optimizer.advance(rate_scale)
        return losses


def train_denoiser(
    settings: DenoiserSettings, mixtures: Mixtures, seed: int
) -> tuple[Denoiser, list[dict[str, float]]]:
    trainer = DenoiserTrainer(settings, mixtures, seed)
    history = [trainer.take_step(step) for step in steps(settings.name, settings.steps)]
    return trainer.average, [{name: loss.item() for name, loss in one.items()} for one in history]
