"""The measures that --measures chooses from, in the order that they run and are reported."""

import importlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..errors import EvaluationError

if TYPE_CHECKING:
    from .base import Figure, Subject

# Named, not imported: PyTorch takes seconds to load, and a mistyped option should not wait for it.
MEASURES = {
    "wer": "fidelity.whisper_base",
    "mos": "fidelity.naturalness",
    "dnsmos": "fidelity.second_opinion",
    "pitch": "fidelity.melody",
    "standardizing": "standardizing.standardizing",
    "sex-n0": "attributes.sex_by_naive_cnn",
    "sex": "attributes.sex",
    "identity": "identity.identity",
    "first-second": "first_second.first_second",
    "efficiency": "efficiency.efficiency",
    "pitch-search": "slow_identity.pitch_search",
    "fine-tuned-attacker": "slow_identity.fine_tuned_network",
    "wav2vec2": "ctc.unchanged",
    "fine-tuned-recognizer": "ctc.fine_tuned",
    "accent": "accent.accent",
    "whisper-small": "fidelity.whisper_small",
    "conditions": "conditions.conditions",
}
CORE = ["wer", "mos", "pitch", "sex", "identity", "first-second", "efficiency"]
SLOW = ["pitch-search", "fine-tuned-attacker", "fine-tuned-recognizer"]
ON_REQUEST = ["dnsmos", "sex-n0", "standardizing"]
GROUPS = {"all": [name for name in MEASURES if name not in ON_REQUEST], "core": CORE, "slow": SLOW}


def measure_named(name: str) -> "Callable[[Subject], Iterable[Figure]]":
    module, function = MEASURES[name].split(".")
    return getattr(importlib.import_module(f".{module}", __name__), function)


def choose_measures(choice: str, with_slow: bool) -> list[str]:
    """Reads a list such as `all,-conditions`. `all` has the slow measures only if `with_slow`."""
    chosen: set[str] = set()
    for word in choice.replace(",", " ").split():
        name = word.removeprefix("-")
        if name not in MEASURES and name not in GROUPS:
            known = ", ".join([*GROUPS, *MEASURES])
            raise EvaluationError(f"there is no measure {name!r}; choose from {known}")
        names = set(GROUPS.get(name, [name]))
        if word == "all" and not with_slow:
            names -= set(SLOW)
        chosen = chosen - names if word.startswith("-") else chosen | names
    if not chosen:
        raise EvaluationError(f"--measures {choice!r} leaves nothing to measure")
    return [name for name in MEASURES if name in chosen]
