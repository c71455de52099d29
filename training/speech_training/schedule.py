"""What is learnt when: distillation, the bottleneck, the private encoder and the listener."""

from dataclasses import dataclass

from .objective import Weights

RAMP_STEPS = 150
WARM_UP_STEPS = 60


@dataclass(frozen=True)
class Schedule:
    steps: int
    bottleneck_from: int
    private_from: int
    listener_from: int
    cooling_from: int
    divergence: float
    reconstruction: float
    listener: float

    def _ramp(self, step: int, start: int) -> float:
        """A stage that starts at zero is there in full, as it is in a finished pack."""
        length = min(RAMP_STEPS, self.steps / 10)
        return min(1.0, max(0.0, (step - start) / length)) if start else 1.0

    def weights(self, step: int) -> Weights:
        bottleneck = self._ramp(step, self.bottleneck_from)
        reconstruction = self._ramp(step, self.private_from) * self.reconstruction
        listener = self._ramp(step, self.listener_from) * self.listener
        return Weights(bottleneck, bottleneck * self.divergence, reconstruction, listener)

    def rate_scale(self, step: int) -> float:
        cooling = (self.steps - step) / max(1, self.steps - self.cooling_from)
        return min(1.0, (step + 1) / min(WARM_UP_STEPS, self.steps / 10), cooling)
