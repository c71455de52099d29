"""A pack's settings, from `training/configs/<pack>.toml`. Each class is a table of the file."""

import dataclasses
import math
import typing
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import tomllib
from speech_eval.tables import read_text

from .errors import TrainingError
from .timing import LEAST_DELAY, STEP

# The encoder and the layer that the element reads.
STUDIO_TEACHER = ("facebook/wav2vec2-base-960h", 10)


def _require(is_so: bool, fault: str) -> None:
    if not is_so:
        raise ValueError(fault)


@dataclass(frozen=True)
class Shape:
    """The live model's size. A studio pack's is fixed."""

    width: int = 384
    heads: int = 6
    lookaheads: tuple[int, ...] = (0, 1, 1, 1)  # In steps of 20 ms, one for each encoder layer.
    bottleneck: int = 64
    norm_steps: int = 128  # The instance norm's memory.
    decoder_width: int = 256
    decoder_blocks: int = 3

    def __post_init__(self) -> None:
        sizes = self.width, self.heads, self.bottleneck, self.decoder_width, len(self.lookaheads)
        _require(min(sizes) > 0, "a size is zero")
        _require(self.width % self.heads == 0, "width is not a multiple of heads")
        _require(self.norm_steps > 1, "norm_steps is under 2")

    @property
    def delay(self) -> int:
        return LEAST_DELAY + STEP * sum(self.lookaheads)

    @property
    def lag_steps(self) -> int:
        """How many content frames its answers lie behind a crop's start."""
        return 1 + sum(self.lookaheads)


@dataclass(frozen=True)
class Corpus:
    folder: str  # Under --data.
    share: float = 1  # Within it, languages and speakers weigh the square root of their hours.
    language: str = ""  # This and `speaker` are for a corpus whose tables lack them.
    speaker: str = ""
    hours: float = math.inf  # The most that a live model takes.
    is_scored_sample: bool = False  # Holds out eight speakers in ten of the scored languages.

    def __post_init__(self) -> None:
        _require(min(self.share, self.hours) > 0, "an amount is zero")


@dataclass(frozen=True)
class Data:
    corpora: tuple[Corpus, ...]
    hours: float = math.inf  # The most that is labelled.
    # Studio labels this much first, and an hour more after each `hearings` hours of training.
    first_hours: float = 1
    hearings: float = 3
    noise: tuple[str, ...] = ()  # This, `rooms` and `music` are glob patterns under --data.
    rooms: tuple[str, ...] = ()
    music: tuple[str, ...] = ()  # Without singing.
    soundfont: str = ""  # A General MIDI SoundFont under --data, which plays more music.
    recitals: int = 0  # Sentences of known timing, by the donors.

    def __post_init__(self) -> None:
        _require(len(self.corpora) > 0, "there is no corpus")
        _require(min(self.hours, self.first_hours, self.hearings) > 0, "an amount is zero")


@dataclass(frozen=True)
class TeacherSettings:
    encoder: Literal["facebook/wav2vec2-base-960h", "openai/whisper-tiny", "openai/whisper-base",
                     "openai/whisper-small"]  # fmt: skip
    layer: int
    registers: bool = True  # Without them, every step of the layer tells of its own sound.
    corrupted: bool = False  # Whether a clip's second guise goes through noise, rooms and lines.
    donor_minutes: float = 40
    real_minutes: float = 0  # Of real voices, for the sounds that the donors never make.
    real_share: float = 0.5
    blocks: int = 4
    steps: int = 900
    pool: int = 0  # Other speakers' steps. Each step becomes the mean of its nearest `neighbours`.
    neighbours: int = 8
    axes: int = 0  # The main axes that the pool keeps.
    detector_steps: int = 0  # If any, it also learns to find speech, and to know English.
    detector_hours: float = 0  # The least speech that it learns those from.

    def __post_init__(self) -> None:
        _require(self.layer > 0 and self.steps > 0, "layer and steps must be above 0")
        is_known = (self.encoder, self.layer) == ("openai/whisper-base", 4)
        _require(self.registers or is_known, "registers are known only in whisper-base's layer 4")
        _require(
            not self.pool or 0 < self.neighbours <= self.pool, "the pool has too few neighbours"
        )
        _require(bool(self.axes) == bool(self.pool), "a pool and its axes go together")
        _require(self.real_share < 1, "real_share leaves nothing to the donors")

    @property
    def without_detector(self) -> "TeacherSettings":
        return dataclasses.replace(self, detector_steps=0, detector_hours=0)


@dataclass(frozen=True)
class Units:
    """In a studio pack they replace the teacher's pool. They are fitted when it is written."""

    count: int = 4096
    neighbours: int = 3
    gain: float = 1.5  # Units lie nearer to the centre than real steps do.
    speaker_axes: int = 24  # So many are taken out first.

    def __post_init__(self) -> None:
        _require(0 < self.neighbours <= self.count, "neighbours is not from 1 to count")


@dataclass(frozen=True, kw_only=True)
class Stage:
    name: str
    steps: int
    rate: float = 1
    warm_up_steps: int = 30
    cooling: float = 0.6  # The last share of the steps, over which the rate falls to zero.

    def __post_init__(self) -> None:
        _require(self.cooling <= 1, "cooling is over 1")

    def rate_scale(self, step: int, first_step: int) -> float:
        """Going on from a pack means a new optimizer at `first_step`, which warms up again."""
        cooling = (self.steps - step) / max(1, self.cooling * self.steps)
        return self.rate * min(1, (step - first_step + 1) / max(1, self.warm_up_steps), cooling)


@dataclass(frozen=True, kw_only=True)
class StudioStage(Stage):
    seconds: float = 14.4  # Each step takes whole clips until it has so much.
    recital_share: float = 0
    hum_share: float = 0  # Of the clips that are not noise. The recitals' share is of the rest.
    # Aligns each clip once, with the model that the stage began with. That is much faster.
    keeps_alignment: bool = False
    lasting: float = 0  # The weight of errors that last for a whole clip of real speech.

    def __post_init__(self) -> None:
        super().__post_init__()
        largest = max(self.recital_share, self.hum_share)
        _require(self.seconds > 0 and largest <= 1, "no seconds, or a share over 1")


@dataclass(frozen=True, kw_only=True)
class DenoiserSettings(Stage):
    """It is trained by itself, before a studio pack is first written."""

    name: str = "denoiser"
    steps: int = 3600
    seconds: float = 48  # Of crops, in each step.
    hours: float = 14  # The most speech that it learns from.
    noises: int = 1500  # Of noise, rooms and hums: so many are drawn once, and then used again.

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(min(self.steps, self.seconds, self.hours, self.noises) > 0, "an amount is zero")


@dataclass(frozen=True)
class Rendering:
    """As in a pack's manifest."""

    contrast: float = 0.6
    upper_contrast: float = 0
    intonation: float = 1.7
    expansion: float = 0.15
    pitch_code: bool = True
    voicing: tuple[float, ...] = field(default=(-1.5, 3.5), metadata={"signed": True})

    def __post_init__(self) -> None:
        _require(len(self.voicing) == 2, "voicing is not two numbers")


@dataclass(frozen=True)
class ClassNormSettings:
    classes: tuple[int, ...] = ()  # The size of each set of classes. With none, there is no norm.
    rates: tuple[float, ...] = ()  # How fast each set learns a speaker.

    def __post_init__(self) -> None:
        _require(len(self.classes) == len(self.rates), "each set of classes needs one rate")
        _require(all(self.classes), "a set has no classes")
        _require(sum(self.rates) <= 1, "rates that sum to over 1 overshoot")


@dataclass(frozen=True)
class Norms:
    """They learn a stream's speaker, and are fitted whenever a pack is written, not trained."""

    content: ClassNormSettings = ClassNormSettings()  # Takes offsets off each content code.
    usage: ClassNormSettings = ClassNormSettings()  # Then evens out the use of its classes.
    frames: ClassNormSettings = ClassNormSettings()  # Takes offsets off the voice frames.


@dataclass(frozen=True)
class Code:
    """What the decoder is given of English. Like the norms, it needs no training to change."""

    detail: float = 0  # The share of the Gaussian code that is heard beside the phonemes.
    sharpness: float = 1  # Multiplies the phonemes' log odds.
    english_odds: float = 0  # Added to the log odds of English.

    def __post_init__(self) -> None:
        _require(self.detail <= 1, "detail is over 1")


@dataclass(frozen=True, kw_only=True)
class LiveStage(Stage):
    losses: dict[str, float]  # Their weights. `live/objective.py` lists them.
    crops: int = 128
    crop_steps: int = 224
    heard_crops: int = 32  # Those that Whisper and the discriminator hear, or hums, or music.
    english_hearing: float = 0  # The least share of the hearing loss that holds for English.
    warm_up_steps: int = 100
    dropout: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(len(self.losses) > 0, "it has no loss")
        _require(32 < self.crop_steps <= 1000, "crop_steps is not from 33 to 1000")
        _require(0 < self.heard_crops <= self.crops, "heard_crops is not from 1 to crops")
        _require(self.dropout < 1, "dropout is not under 1")


@dataclass(frozen=True)
class LabelSettings:
    """How a live model's targets are made."""

    listener: Literal["openai/whisper-tiny", "openai/whisper-small"] = "openai/whisper-small"
    crops: int = 64  # For each step of the next two.
    recognizer_steps: int = 1400
    speaker_steps: int = 2500
    # Of noise, rooms, hums and music: so many are drawn once, and then used again.
    noises: int = 1500

    def __post_init__(self) -> None:
        amounts = self.crops, self.recognizer_steps, self.speaker_steps
        _require(min(*amounts, self.noises) > 0, "an amount is zero")


@dataclass(frozen=True, kw_only=True)
class Config:
    kind: Literal["vae", "gan", "studio", "multilingual"]
    start: str  # A pack, or a config whose pack is in the work folder. Each kind has more below.
    data: Data
    stages: tuple[Stage, ...] = ()
    rendering: Rendering = Rendering()
    credits: tuple[str, ...] = ()  # For the manifest.
    seed: int = 1
    checkpoint_steps: int = 100

    def __post_init__(self) -> None:
        names = [stage.name for stage in self.stages]
        _require(len(names) == len(set(names)), "each stage needs its own name")
        _require(bool(names) != (self.kind == "multilingual"), "all but multilingual need stages")
        _require(self.checkpoint_steps > 0, "checkpoint_steps is zero")


@dataclass(frozen=True, kw_only=True)
class LiveConfig(Config):
    """It may also start from openai/whisper-tiny, openai/whisper-base or random."""

    stages: tuple[LiveStage, ...] = ()
    labels: LabelSettings = LabelSettings()
    shape: Shape = Shape()
    code: Code = Code()
    norms: Norms = Norms()


@dataclass(frozen=True, kw_only=True)
class StudioConfig(Config):
    """The kind studio may also start from its teacher. Multilingual trains only its teacher."""

    teacher: TeacherSettings
    stages: tuple[StudioStage, ...] = ()
    denoiser: DenoiserSettings = DenoiserSettings()  # For English.
    units: Units = Units()  # For other languages.

    def __post_init__(self) -> None:
        super().__post_init__()
        teacher = self.teacher
        if self.kind == "studio":
            read = teacher.encoder, teacher.layer
            _require(read == STUDIO_TEACHER, f"a studio pack's teacher is {STUDIO_TEACHER}")
        else:
            is_whole = (
                teacher.encoder == "openai/whisper-base" and teacher.axes and teacher.detector_steps
            )
            _require(bool(is_whole), "its teacher needs whisper-base, axes and a detector")
            _require(self.units.speaker_axes < teacher.axes, "speaker_axes leaves no axes")


def _value(kind: Any, given: Any, place: str, is_signed: bool = False) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal and given in parts:
        return given
    if origin is tuple and isinstance(given, list | tuple):
        numbered = enumerate(given)
        return tuple(_value(parts[0], one, f"{place}.{n}", is_signed) for n, one in numbered)
    if origin is dict and isinstance(given, dict):
        return {name: _value(parts[1], one, f"{place}.{name}") for name, one in given.items()}
    if dataclasses.is_dataclass(kind) and isinstance(given, dict):
        return from_table(kind, given, f"{place}.")
    if type(given) is kind or (kind is float and type(given) is int):
        if kind in (int, float) and not (is_signed or given >= 0):
            raise TrainingError(f"{place} is {given}, and must be 0 or more")
        return given
    names: dict[Any, str] = {int: "a whole number", float: "a number", str: "text", tuple: "a list"}
    names |= {bool: "true or false", Literal: " or ".join(map(repr, parts))}
    raise TrainingError(f"{place} is {given!r}, and must be {names.get(origin or kind, 'a table')}")


def from_table(kind: Any, table: dict[str, Any], place: str = "") -> Any:
    """A misspelt setting is an error, or hours would go to another run than the one meant."""
    fields = {one.name: one for one in dataclasses.fields(kind)}
    for name in table.keys() - fields.keys():
        raise TrainingError(f"{place}{name} is no setting; there are {', '.join(fields)}")
    for name, one in fields.items():
        if name not in table and one.default is dataclasses.MISSING:
            raise TrainingError(f"{place}{name} is missing")
    values = {
        name: _value(fields[name].type, given, place + name, "signed" in fields[name].metadata)
        for name, given in table.items()
    }
    try:
        return kind(**values)
    except ValueError as error:
        raise TrainingError(f"{place.rstrip('.') or 'the config'}: {error}") from error


def _assign(table: Any, assignment: str) -> None:
    name, _, text = assignment.partition("=")
    try:
        *path, last = (int(part) if part.isdigit() else part for part in name.split("."))
        for part in path:
            table = table.setdefault(part, {}) if isinstance(part, str) else table[part]
        table[last] = tomllib.loads(f"value = {text}")["value"]
    except (AttributeError, LookupError, TypeError, tomllib.TOMLDecodeError) as error:
        raise TrainingError(f"--set {assignment}: give a setting and a value in TOML") from error


def read_config(path: Path, assignments: Sequence[str] = ()) -> LiveConfig | StudioConfig:
    try:
        table = tomllib.loads(read_text(path))
        for assignment in assignments:
            _assign(table, assignment)
        return from_table(
            LiveConfig if table.get("kind") in ("vae", "gan") else StudioConfig, table
        )
    except (tomllib.TOMLDecodeError, TrainingError) as error:
        raise TrainingError(f"{path}: {error}") from error
