"""A last stage that teaches hums, and keeps all else as it is. It needs no labelled speech.

hums    Phonemes, the chance of speech and the frames, on synthetic hums and tunes.
anchor  The same on speech and noise, against the model that the stage began with.
"""

import copy
from dataclasses import replace

import numpy as np
import torch
from speech_eval.audio import to_pcm16
from torch import Tensor, nn
from torch.nn import functional

from ..config import Corpus, LiveConfig, LiveStage
from ..data import voice_frames as voice
from ..data.donors import DONORS, LANGUAGE
from ..data.hums import hum, tune
from ..data.phonemes import ROW_SIZES
from ..data.shards import Description, StoredClip
from ..losses.voice import speech_in, voice_loss
from ..models.student import Encoding, Student
from .batches import Batches, Inputs, draw_attributes
from .blends import draw_blends
from .labels import Labels
from .store import Store
from .transcription import column_loss

HUMMING_LOSSES = {"hums", "anchor"}
SURE_LOG_ODDS = 8


def hum_batches(inputs: Inputs, count: int, seed: int) -> Batches:
    """They are corrupted as `inputs` are."""
    random, device = np.random.default_rng(seed), inputs.store.device
    hums = [(tune if at % 3 == 2 else hum)(random) for at in range(count)]
    about = Description("hum", "hums", LANGUAGE)
    store = Store([StoredClip(about, {"samples": to_pcm16(one.samples)}) for one in hums], device)
    rows = torch.from_numpy(np.concatenate([one.rows for one in hums])).to(device)
    frames = torch.from_numpy(np.concatenate([one.frames for one in hums])).float().to(device)
    frames[:, voice.VOICING] = SURE_LOG_ODDS * (2 * frames[:, voice.VOICING] - 1)
    labels = Labels(rows[:, :0], rows, frames[None, :, None].expand(2, -1, len(DONORS), -1))
    return Batches(store, labels, inputs.corruption, [Corpus(about.corpus)])


def _spoken(
    model: Student, encoding: Encoding, blend: Tensor, is_english: Tensor, detail: Tensor | float
) -> Tensor:
    english = model.content.english(encoding.parts, detail)
    return model.speak(english.where(is_english, encoding.parts.sounds), blend, encoding.speech)


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    """Of log odds."""
    logs = ours.log_softmax(dim=2), theirs.log_softmax(dim=2)
    return functional.kl_div(*logs, reduction="none", log_target=True).sum(dim=2).mean()


class Humming(nn.Module):
    def __init__(
        self, config: LiveConfig, stage: LiveStage, start: Student, inputs: Inputs
    ) -> None:
        super().__init__()
        self.stage, self.inputs, self.detail = stage, inputs, config.code.detail
        self.hums = hum_batches(inputs, config.labels.noises, config.seed)
        self.anchor = copy.deepcopy(start).eval().requires_grad_(False)

    def heads(self) -> list[Tensor]:
        return []

    def _hums(self, model: Student) -> Tensor:
        lag = model.lag_steps
        batch = self.hums.draw(replace(self.stage, crops=self.stage.heard_crops), lag)
        encoding = model.encode(batch.mels, batch.attributes)
        frames = _spoken(model, encoding, batch.blend, batch.takes_phonemes, self.detail)
        speech = encoding.speech_log_odds[:, lag:].repeat_interleave(2, dim=1)
        return (
            voice_loss(frames[:, 2 * lag :], batch.frames)
            + 0.1 * column_loss(encoding.parts.scores[:, lag:], batch.rows, ROW_SIZES).mean()
            + 0.1 * functional.binary_cross_entropy_with_logits(speech, speech_in(batch.frames))
        )

    def _anchored(self, model: Student) -> Tensor:
        mels = self.inputs.mels(self.stage)
        crops, blend = torch.arange(len(mels)).to(mels.device), draw_blends(len(mels), mels.device)
        attributes = draw_attributes(len(mels), mels.device)
        ours, theirs = (one.encode(mels, attributes) for one in (model, self.anchor))
        said, meant = (
            _spoken(one, encoding, blend, crops[:, None, None] % 3 > 0, self.detail)
            for one, encoding in ((model, ours), (self.anchor, theirs))
        )
        columns = zip(
            *(one.parts.scores.split(ROW_SIZES, 2) for one in (ours, theirs)), strict=True
        )
        return (
            functional.smooth_l1_loss(said, meant, beta=0.05)
            + functional.mse_loss(ours.hidden, theirs.hidden)
            + 0.1 * sum(_divergence(*pair) for pair in columns)
            + functional.mse_loss(*(one.speech_log_odds.sigmoid() for one in (ours, theirs)))
            + 0.01 * functional.mse_loss(*(one.parts.english_log_odds for one in (ours, theirs)))
        )

    def forward(self, model: Student) -> dict[str, Tensor]:
        # The instance norms keep their statistics, and the anchor has no dropout to match.
        model.eval()
        return {"hums": self._hums(model), "anchor": self._anchored(model)}
