"""A late stage that tells hums from music, and changes nothing else. It needs no labelled speech.

hums    Phonemes, the chance of speech and the frames, on synthetic hums and tunes.
music   The same on music, whose answer is silence. This loss is optional.
anchor  The same on speech and noise, against the model that the stage began with. With `music`,
        some of that speech has music behind it, which only the model in training hears.
"""

import copy
from dataclasses import replace

import numpy as np
import torch
from speech_eval.audio import to_pcm16
from torch import Tensor, nn
from torch.nn import functional

from ..config import Corpus, LiveConfig, LiveStage
from ..data import features
from ..data import voice_frames as voice
from ..data.donors import DONORS, LANGUAGE
from ..data.hums import Hum, hum, tune, unsaid
from ..data.music import Music
from ..data.phonemes import ROW_SIZES
from ..data.shards import Description, StoredClip
from ..losses.voice import speech_in, voice_loss
from ..models.student import Encoding, Student
from .batches import Batches, Inputs, draw_attributes
from .blends import draw_blends
from .corruption import happens, uniform
from .labels import Labels
from .store import Store
from .transcription import column_loss

SURE_LOG_ODDS = 8
MUSIC_STEPS = 250


def is_humming(stage: LiveStage) -> bool:
    return stage.losses.keys() - {"music"} == {"hums", "anchor"}


def _batches(hums: list[Hum], inputs: Inputs) -> Batches:
    """They are corrupted as `inputs` are."""
    about, device = Description("hum", "hums", LANGUAGE), inputs.store.device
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
        self,
        config: LiveConfig,
        stage: LiveStage,
        start: Student,
        inputs: Inputs,
        music: Music | None,
    ) -> None:
        super().__init__()
        self.stage, self.inputs, self.detail = stage, inputs, config.code.detail
        random, count = np.random.default_rng(config.seed), config.labels.noises
        hums = [(tune if at % 3 == 2 else hum)(random) for at in range(count)]
        self.lessons = {"hums": _batches(hums, inputs)}
        if music:
            pieces = [unsaid(music.draw(MUSIC_STEPS, random)) for _ in range(count)]
            self.lessons["music"] = _batches(pieces, inputs)
        self.anchor = copy.deepcopy(start).eval().requires_grad_(False)

    def heads(self) -> list[Tensor]:
        return []

    def _taught(self, model: Student, batches: Batches) -> Tensor:
        lag = model.lag_steps
        batch = batches.draw(replace(self.stage, crops=self.stage.heard_crops), lag)
        encoding = model.encode(batch.mels, batch.attributes)
        frames = _spoken(model, encoding, batch.blend, batch.takes_phonemes, self.detail)
        speech = encoding.speech_log_odds[:, lag:].repeat_interleave(2, dim=1)
        return (
            voice_loss(frames[:, 2 * lag :], batch.frames)
            + 0.1 * column_loss(encoding.parts.scores[:, lag:], batch.rows, ROW_SIZES).mean()
            + 0.1 * functional.binary_cross_entropy_with_logits(speech, speech_in(batch.frames))
        )

    def _anchored(self, model: Student) -> Tensor:
        heard = mels = self.inputs.mels(self.stage)
        if music := self.lessons.get("music"):
            mixed = features.mixed(mels, music.mels(self.stage), uniform(mels, 8, 30)[..., None])
            heard = mixed.where(happens(mels, 0.3)[..., None], mels)
        crops, blend = torch.arange(len(mels)).to(mels.device), draw_blends(len(mels), mels.device)
        attributes = draw_attributes(len(mels), mels.device)
        ours, theirs = model.encode(heard, attributes), self.anchor.encode(mels, attributes)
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
        taught = {name: self._taught(model, batches) for name, batches in self.lessons.items()}
        return taught | {"anchor": self._anchored(model)}
