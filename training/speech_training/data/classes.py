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


def classes_of(clips: Sequence[Description], attribute: str) -> list[str]:
    counts = Counter(label_of(about, attribute) for about in clips)
    classes = sorted(name for name, count in counts.items() if name and count >= FEWEST_CLIPS)
    if len(classes) < 2:
        raise TrainingError(f"the {attribute} adversary needs labelled clips of two classes")
    return classes
