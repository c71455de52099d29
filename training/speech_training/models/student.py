"""The streaming model, in the form that trains. `live_graph.py` has the same sums by step."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import Norms, Shape
from ..data import voice_frames
from ..data.batches import Batch
from ..data.classes import ATTRIBUTES
from ..data.donors import DONORS
from ..data.features import BANDS
from ..precision import quick_products
from .class_norm import ClassNorm
from .codebook import Codebook
from .layers import ConvNext, Perceptron, TimeFilter
from .prediction import CODE_SIZE, Model, Perturb, Prediction, unperturbed
from .usage_norm import UsageNorm

CONTEXT_STEPS = 32
ENCODER_TAPS, DECODER_TAPS = 5, 5
NORM_EPSILON = 1e-2
NORM_BLOCK_STEPS = 128
STEP_VALUES = 2 * voice_frames.SIZE
# Toward each end of the voices' range.
FITTED_BLENDS = torch.tensor([[0.8, 0.2], [0.4, 0.6]])


def delayed(frames: Tensor, steps: int) -> Tensor:
    return functional.pad(frames, (0, 0, steps, 0))[:, : frames.shape[1]] if steps else frames


class EncoderLayer(nn.Module):
    """Whisper's layer, with a short memory. It looks ahead by answering `ahead` steps late."""

    def __init__(self, width: int, heads: int, ahead: int) -> None:
        super().__init__()
        self.heads, self.ahead = heads, ahead
        self.attention_norm, self.perceptron_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        # Only distance counts, never position, so a stream can run for ever.
        self.distance_bias = nn.Parameter(torch.zeros(heads, CONTEXT_STEPS))
        self.filter = TimeFilter(width, ENCODER_TAPS)
        self.perceptron = Perceptron(width, 4 * width)

    def _blocks(self, frames: Tensor, past: int) -> Tensor:
        """By head, block, value and step. In blocks, a clip's cost grows only with its length."""
        padded = functional.pad(frames, (0, 0, past, -frames.shape[1] % CONTEXT_STEPS))
        by_head = padded.unflatten(2, (self.heads, -1)).transpose(1, 2)
        return by_head.unfold(2, past + CONTEXT_STEPS, CONTEXT_STEPS)

    def scores(self, normed: Tensor) -> tuple[Tensor, Tensor]:
        """Each block's steps' scores for their context, oldest first, and the values to weigh."""
        query, key, value = self.query_key_value(normed).chunk(3, dim=2)
        query = self._blocks(delayed(query, self.ahead), 0).mT
        key, value = (self._blocks(part, CONTEXT_STEPS - 1) for part in (key, value))
        every = functional.pad((query @ key).flatten(3), (0, CONTEXT_STEPS))
        band = every.unflatten(3, (CONTEXT_STEPS, -1))[..., :CONTEXT_STEPS]
        return band * query.shape[4] ** -0.5, value.mT

    def forward(self, frames: Tensor) -> Tensor:
        normed = self.attention_norm(frames)
        scores, value = self.scores(normed)
        band = (scores + self.distance_bias[:, None, None]).softmax(dim=4)
        weights = functional.pad(band, (0, CONTEXT_STEPS)).flatten(3)[..., :-CONTEXT_STEPS]
        by_head = (weights.unflatten(3, (CONTEXT_STEPS, -1)) @ value).flatten(2, 3)
        attended = by_head[:, :, : frames.shape[1]].transpose(1, 2).flatten(2)
        frames = delayed(frames, self.ahead) + self.merge(attended) + self.filter(normed)
        return frames + self.perceptron(self.perceptron_norm(frames))


def running_mean(values: Tensor, rates: Tensor) -> Tensor:
    """From zero, each step goes its rate of the way to its value. In blocks, for long streams."""
    means, last = [], torch.zeros_like(values[:, :1])
    blocks = (one.split(NORM_BLOCK_STEPS, dim=1) for one in (values, rates))
    for block, own in zip(*blocks, strict=True):
        kept = torch.log1p(-own).cumsum(dim=1)
        means.append(((kept - kept.mT).exp().tril() * own.mT) @ block + kept.exp() * last)
        last = means[-1][:, -1:]
    return torch.cat(means, dim=1)


class RunningInstanceNorm(nn.Module):
    """Swaps each channel's recent mean and variance for those of all speakers."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.rate = 1 / steps
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def forward(self, frames: Tensor, speech: Tensor, strength: Tensor) -> Tensor:
        """Only speech moves the statistics, so a pause of any length leaves them alone."""
        if self.training:
            self._follow_all_speakers(frames.detach(), speech)
        if strength == 0:
            return frames
        rates = self.rate * strength * speech
        standard = (frames - self.mean) / self.deviation
        centred = standard - running_mean(standard, rates)
        variance = 1 + running_mean(centred.square() - 1, rates)
        return centred / (variance + NORM_EPSILON).sqrt() * self.deviation + self.mean

    def _follow_all_speakers(self, frames: Tensor, speech: Tensor) -> None:
        weights = speech / (speech.sum() + 1e-6)
        self.mean = self.mean.lerp((frames * weights).sum(dim=(0, 1)), 0.03)
        variance = ((frames - self.mean).square() * weights).sum(dim=(0, 1))
        self.deviation = self.deviation.lerp((variance + 1e-6).sqrt(), 0.03)


class ContentEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.first = nn.Linear(3 * BANDS, shape.width)
        self.second = nn.Linear(3 * shape.width, shape.width)
        self.offset = nn.Parameter(torch.zeros(shape.width))
        self.layers = nn.Sequential(
            *(EncoderLayer(shape.width, shape.heads, ahead) for ahead in shape.lookaheads)
        )
        self.norm = nn.LayerNorm(shape.width)

    def front(self, mels: Tensor) -> Tensor:
        """Whisper's two convolutions, made causal."""
        windows = functional.pad(mels, (0, 0, 2, 0)).unfold(1, 3, 1).transpose(2, 3).flatten(2)
        older, newer = functional.gelu(self.first(windows)).unflatten(1, (-1, 2)).unbind(2)
        return functional.gelu(self.second(torch.cat([delayed(newer, 1), older, newer], dim=2)))

    def forward(self, mels: Tensor) -> Tensor:
        with quick_products(mels.device):
            return self.norm(self.layers(self.front(mels) + self.offset))


class Decoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.decoder_width
        self.entry = nn.Linear(shape.bottleneck, width)
        self.instance_norm = (
            RunningInstanceNorm(width, shape.norm_steps) if shape.decoder_norm else None
        )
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

    def forward(self, content: Tensor, code: Tensor, speech: Tensor, strength: Tensor) -> Tensor:
        scale, shift, last_scale, last_shift = self.style(code)[:, None].chunk(4, dim=2)
        frames = self.entry(content)
        if self.instance_norm:
            frames = self.instance_norm(frames, speech, strength)
        return self.norm(self.blocks(frames * scale + shift)) * last_scale + last_shift

    def frames(self, hidden: Tensor) -> Tensor:
        return self.exit(hidden).reshape(len(hidden), -1, voice_frames.SIZE)


@dataclass
class Encoding:
    hidden: Tensor
    normed: Tensor
    speech_log_odds: Tensor

    @property
    def speech(self) -> Tensor:
        return self.speech_log_odds.detach().sigmoid()


def _by_step(frames: Tensor) -> Tensor:
    return frames.reshape(len(frames), -1, STEP_VALUES)


def _class_weights() -> Tensor:
    """Voicing is in log odds, whose range would otherwise decide every class."""
    weights = torch.full((voice_frames.SIZE,), 2.0)
    weights[voice_frames.ENVELOPE], weights[voice_frames.VOICING] = 1, 0.2
    return weights.repeat(2)


class Student(Model):
    """All that runs in the element. The losses hold the parts that only training needs."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.lag_steps = shape, shape.lag_steps
        self.encoder = ContentEncoder(shape)
        self.speech = nn.Linear(shape.width, 1)
        self.instance_norm = RunningInstanceNorm(shape.width, shape.norm_steps)
        self.bottleneck = nn.Linear(shape.width, shape.bottleneck)
        self.codebook = (
            Codebook(shape.units, shape.bottleneck, shape.temperature) if shape.units else None
        )
        self.add_norms(Norms())
        self.decoder = Decoder(shape)
        self.donor_codes = nn.Parameter(0.5 * torch.randn(len(DONORS), CODE_SIZE))
        self.register_buffer("norm_strength", torch.zeros(()))

    def encode(self, mels: Tensor) -> Encoding:
        hidden = self.encoder(mels)
        log_odds = self.speech(hidden)
        normed = self.instance_norm(hidden, log_odds.detach().sigmoid(), self.norm_strength)
        return Encoding(hidden, normed, log_odds)

    def content(self, normed: Tensor, attribute: str) -> Tensor:
        return self.bottleneck(normed)

    def add_norms(self, norms: Norms) -> None:
        """In place of any that it has. Their values are still to be fitted or read."""
        self.norms, size = norms, self.shape.bottleneck
        self.content_norm = ClassNorm(norms.content, size) if norms.content.classes else None
        self.usage_norm = UsageNorm(norms.usage, size) if norms.usage.classes else None
        self.frame_norm = (
            ClassNorm(norms.frames, STEP_VALUES, len(DONORS)) if norms.frames.classes else None
        )

    @torch.no_grad()
    def fit_norms(self, norms: Norms, clips: Iterable[Tensor]) -> None:
        """`clips` are log-mels of many speakers. Each norm is fitted behind those before it."""
        self.eval().add_norms(norms)
        heard = [self.encode(mels) for mels in clips]
        codes = [self.content(one.normed, ATTRIBUTES[0]) for one in heard]
        speech = [one.speech for one in heard]
        if self.content_norm:
            self.content_norm.fit(torch.cat(codes, dim=1)[0])
            codes = list(map(self.content_norm, codes, speech))
        if self.usage_norm:
            self.usage_norm.fit_usage(torch.cat(codes, dim=1)[0], torch.cat(speech, dim=1)[0])
            codes = list(map(self.usage_norm, codes, speech))
        if self.frame_norm:
            rows, blends = [], []
            for blend in FITTED_BLENDS.split(1):
                for code, chances in zip(codes, speech, strict=True):
                    rows.append(_by_step(self._speak(code, blend, chances)[2])[0])
                    blends.append(blend.expand(len(rows[-1]), -1))
            self.frame_norm.fit(torch.cat(rows), torch.cat(blends), _class_weights())

    def snapped(self, content: Tensor) -> Tensor:
        return self.codebook(content) if self.codebook else content

    def decode(self, content: Tensor, code: Tensor, speech: Tensor) -> Tensor:
        return self.decoder(self.snapped(content), code, speech, self.norm_strength)

    def refined(
        self, frames: Tensor, content: Tensor, hidden: Tensor, code: Tensor, speech: Tensor
    ) -> Tensor:
        return frames

    def _speak(self, content: Tensor, blend: Tensor, speech: Tensor) -> tuple[Tensor, ...]:
        """The decoder's last layer, its frames, and those after any generator."""
        code = blend @ self.donor_codes
        hidden = self.decode(content, code, speech)
        frames = self.decoder.frames(hidden)
        return hidden, frames, self.refined(frames, content, hidden, code, speech)

    def forward(
        self, mels: Tensor, blend: Tensor, attribute: str, perturb: Perturb = unperturbed
    ) -> Prediction:
        """As the element runs it, `lag_steps` behind."""
        encoding = self.encode(mels)
        content = self.content(encoding.normed, attribute)
        given = perturb(encoding.normed, content)
        for norm in filter(None, (self.content_norm, self.usage_norm)):
            given = norm(given, encoding.speech)
        hidden, frames, spoken = self._speak(given, blend, encoding.speech)
        if self.frame_norm:
            spoken = self.frame_norm(_by_step(spoken), encoding.speech, blend).view_as(spoken)
        log_odds = encoding.speech_log_odds
        return Prediction(
            encoding.hidden, encoding.normed, content, log_odds, hidden, frames, spoken
        )

    def predict(self, batch: Batch, perturb: Perturb = unperturbed) -> Prediction:
        return self(batch.mels, batch.blend, batch.attribute, perturb).later_by(self.lag_steps)
