"""What every system under test offers."""

import resource
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..audio import RATE


@dataclass(frozen=True)
class Cost:
    """None stands for what cannot be measured of a system."""

    cpu_seconds: float
    delay_seconds: float | None = None
    peak_bytes: int | None = None
    added_bytes: int | None = None
    size_bytes: int | None = None


class System(ABC):
    description: str  # Shown in reports, so it holds no key.
    fingerprint: str  # Changes whenever the output could.
    gets_slow_measures = False
    plugin_sha256: str | None = None

    @abstractmethod
    def process(self, samples: np.ndarray, rate: int, seed: int) -> np.ndarray:
        """Anonymizes one clip as a stream of its own, keeping its rate."""

    def cost(self, samples: np.ndarray) -> Cost:
        before = _cpu_seconds()
        self.process(samples, RATE, 0)
        return Cost(_cpu_seconds() - before)


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
