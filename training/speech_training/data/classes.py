"""What an adversary must guess of a clip."""

from collections import Counter
from collections.abc import Sequence

from ..errors import TrainingError
from .shards import Description

ATTRIBUTES = ("speaker", "gender", "accent")
# A class with fewer clips would be told by its words.
FEWEST_CLIPS = 10


def label_of(about: Description, attribute: str) -> str:
    speaker = about.speaker if about.is_identifiable else ""
    return {"speaker": speaker, "gender": about.sex, "accent": about.accent}[attribute]


def class_chances(clips: Sequence[Description], attribute: str) -> dict[str, float]:
    """Favours rare classes, but not so far that their few clips are learnt by heart."""
    counts = Counter(label_of(about, attribute) for about in clips)
    roots = {name: n**0.5 for name, n in sorted(counts.items()) if name and n >= FEWEST_CLIPS}
    if len(roots) < 2:
        raise TrainingError(f"the {attribute} adversary needs labelled clips of two classes")
    total = sum(roots.values())
    return {name: root / total for name, root in roots.items()}
