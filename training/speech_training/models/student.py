"""The streaming model, in the form that trains. `live_graph.py` has the same sums by step."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..config import Code, Norms, Shape
from ..data import voice_frames
from ..data.classes import ATTRIBUTES
from ..data.donors import DONORS
from .class_norm import ClassNorm
from .code_norms import CodeNorms
from .content_code import ContentCode, Parts
from .encoder import ContentEncoder
from .layers import ConvNext
from .running_norm import RunningInstanceNorm

CODE_SIZE = 16
DECODER_TAPS = 5
STEP_VALUES = 2 * voice_frames.SIZE
# Toward each end of the voices' range.
FITTED_BLENDS = torch.tensor([[0.8, 0.2], [0.4, 0.6]])


class Decoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.decoder_width
        self.entry = nn.Linear(shape.bottleneck, width)
        self.instance_norm = RunningInstanceNorm(width, shape.norm_steps)
        # A code sets the scale and shift after the instance norm, and again at the end.
        self.style = nn.Linear(CODE_SIZE, 4 * width)
        self.blocks = nn.Sequential(
            *(ConvNext(width, DECODER_TAPS, ahead=0) for _ in range(shape.decoder_blocks))
        )
        self.norm = nn.LayerNorm(width)
        self.exit = nn.Linear(width, 2 * voice_frames.SIZE)
        with torch.no_grad():
            self.style.weight.mul_(0.1)
            self.style.bias.copy_(torch.tensor([1.0, 0, 1, 0]).repeat_interleave(width))

    def forward(self, content: Tensor, code: Tensor, speech: Tensor) -> Tensor:
        scale, shift, last_scale, last_shift = self.style(code)[:, None].chunk(4, dim=2)
        frames = self.instance_norm(self.entry(content), speech)
        return self.norm(self.blocks(frames * scale + shift)) * last_scale + last_shift

    def frames(self, hidden: Tensor) -> Tensor:
        return self.exit(hidden).reshape(len(hidden), -1, voice_frames.SIZE)


@dataclass
class Encoding:
    hidden: Tensor
    normed: Tensor
    speech_log_odds: Tensor
    parts: Parts

    @property
    def speech(self) -> Tensor:
        return self.speech_log_odds.detach().sigmoid()


def one_hot(attribute: str) -> Tensor:
    return torch.eye(len(ATTRIBUTES))[[ATTRIBUTES.index(attribute)]]


def _by_step(frames: Tensor) -> Tensor:
    return frames.reshape(len(frames), -1, STEP_VALUES)


def _class_weights() -> Tensor:
    """Voicing is in log odds, whose range would otherwise decide every class."""
    weights = torch.full((voice_frames.SIZE,), 2.0)
    weights[voice_frames.ENVELOPE], weights[voice_frames.VOICING] = 1, 0.2
    return weights.repeat(2)


class Student(nn.Module):
    """All that runs in the element. The losses hold the parts that only training needs."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.lag_steps, self.code = shape, shape.lag_steps, Code()
        self.encoder = ContentEncoder(shape)
        self.speech = nn.Linear(shape.width, 1)
        self.instance_norm = RunningInstanceNorm(shape.width, shape.norm_steps)
        self.content = ContentCode(shape)
        self.add_norms(Norms())
        self.decoder = Decoder(shape)
        self.donor_codes = nn.Parameter(0.5 * torch.randn(len(DONORS), CODE_SIZE))

    def erased(self, normed: Tensor, attributes: Tensor) -> Tensor:
        """`attributes` has a one for each stream's choice among `ATTRIBUTES`."""
        return normed

    def refined(
        self, frames: Tensor, content: Tensor, hidden: Tensor, blend: Tensor, speech: Tensor
    ) -> Tensor:
        return frames

    def encode(self, mels: Tensor, attributes: Tensor) -> Encoding:
        hidden = self.encoder(mels)
        speech = (log_odds := self.speech(hidden)).detach().sigmoid()
        normed = self.erased(self.instance_norm(hidden, speech), attributes)
        return Encoding(hidden, normed, log_odds, self.content(hidden, normed, speech))

    def decode(self, content: Tensor, blend: Tensor, speech: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's last layer, and its frames."""
        hidden = self.decoder(content, blend @ self.donor_codes, speech)
        return hidden, self.decoder.frames(hidden)

    def add_norms(self, norms: Norms) -> None:
        """In place of any that it has. Their values are still to be fitted or read."""
        self.norms, size = norms, self.shape.bottleneck
        self.english_norms, self.sounds_norms = CodeNorms(norms, size), CodeNorms(norms, size)
        self.frame_norm = (
            ClassNorm(norms.frames, STEP_VALUES, len(DONORS)) if norms.frames.classes else None
        )

    @torch.no_grad()
    def fit_norms(self, norms: Norms, english: Iterable[Tensor], others: Iterable[Tensor]) -> None:
        """On the log-mels of many speakers of English, and of other languages."""
        self.eval().add_norms(norms)
        heard, foreign = (
            [self.encode(mels, one_hot(ATTRIBUTES[0])) for mels in clips]
            for clips in (english, others)
        )
        codes = self.english_norms.fit(list(map(self.english, heard)), [h.speech for h in heard])
        sounds = [one.parts.sounds for one in foreign]
        codes += self.sounds_norms.fit(sounds, [one.speech for one in foreign])
        if self.frame_norm:
            rows, blends = [], []
            for blend in FITTED_BLENDS.split(1):
                for code, one in zip(codes, heard + foreign, strict=True):
                    rows.append(_by_step(self.speak(code, blend, one.speech))[0])
                    blends.append(blend.expand(len(rows[-1]), -1))
            self.frame_norm.fit(torch.cat(rows), torch.cat(blends), _class_weights())

    def english(self, encoding: Encoding) -> Tensor:
        return self.content.english(encoding.parts, self.code.detail, self.code.sharpness)

    def speak(self, content: Tensor, blend: Tensor, speech: Tensor) -> Tensor:
        hidden, frames = self.decode(content, blend, speech)
        return self.refined(frames, content, hidden, blend, speech)

    def forward(self, mels: Tensor, blend: Tensor, attribute: str) -> tuple[Tensor, Tensor]:
        """Frames and the chance of speech, as the element runs it: `lag_steps` behind."""
        encoding = self.encode(mels, one_hot(attribute))
        speech = encoding.speech
        is_english = (encoding.parts.english_log_odds + self.code.english_odds).sigmoid()
        english = self.english_norms(self.english(encoding), speech * is_english)
        # These learn from all speech, so that they are ready if English is taken for another.
        sounds = self.sounds_norms(encoding.parts.sounds, speech)
        frames = self.speak(sounds.lerp(english, is_english), blend, speech)
        if self.frame_norm:
            frames = self.frame_norm(_by_step(frames), speech, blend).view_as(frames)
        return frames, speech
