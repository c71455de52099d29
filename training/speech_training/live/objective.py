"""A live stage's losses, by the names that a config gives them.

voice       The frames against the teacher's.
traits      Cepstra, aperiodicity and pitch. Errors that last for a whole crop cost extra.
features    The encoder against Whisper's layers for the whole, clean clip.
phonemes    The code's phonemes against the transcript's, in English.
language    Whether it is English.
speech      The chance of speech.
divergence  The Gaussian code against a standard one.
perceptual  What Whisper hears in the output, against what it hears in the teacher's.
lasting     The same, for their means and spreads over a crop, which is what an attacker pools.
hearing     What Whisper hears in the output, against the clean clip. This keeps the most words and
            also some of the speaker, so it holds English by its share of detail, and at least by
            the stage's `english_hearing`.
realism     A discriminator that knows the many-language teacher's frames.
restraint   The size of a generator's residual, squared: detail is cheap, and another sound dear.
adversary   Classifiers of speaker, sex and accent. It needs two classes of each.

`humming.py` has the losses of the stage that teaches hums.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import LiveConfig, LiveStage
from ..data import voice_frames as voice
from ..data.phonemes import ROW_SIZES
from ..errors import TrainingError
from ..losses.voice import speech_in, trait_losses, voice_loss
from ..models import whisper
from ..models.discriminator import Discriminator
from ..models.layers import fitted_linear
from ..models.student import Encoding, Student
from .batches import Batch, Batches
from .critics import Adversary, Realism
from .hearing import Hearing
from .humming import is_humming
from .transcription import column_loss

HEARD = {"perceptual", "lasting", "hearing"}
SPOKEN = {*HEARD, "realism", "restraint"}
LOSSES = {"voice", "traits", "features", "phonemes", "language", "speech", "divergence"}
LOSSES |= {*SPOKEN, "adversary"}
# Added noise hides what a pause's features are made of.
PAUSE_WEIGHT = 0.3
SAMPLE_BATCHES = 4
LEAST_VARIANCE, MOST_VARIANCE = 0.02, 0.5


def check_losses(stage: LiveStage) -> None:
    if is_humming(stage):
        return
    for name in stage.losses.keys() - LOSSES:
        known = ", ".join(sorted(LOSSES)) + ", or else hums, anchor and perhaps music"
        raise TrainingError(f"stage {stage.name}: {name} is no loss; there are {known}")


class Objective(nn.Module):
    """Its own weights exist only in training, and only for one stage."""

    @torch.no_grad()
    def __init__(
        self, config: LiveConfig, stage: LiveStage, model: Student, batches: Batches
    ) -> None:
        super().__init__()
        self.stage, self.batches = stage, batches
        self.lag, device = model.lag_steps, batches.store.device
        samples = [batches.draw(stage, self.lag) for _ in range(SAMPLE_BATCHES)]
        heard = [model.encode(one.mels, one.attributes) for one in samples]
        # The heads are fitted. Left random, they would undo what a trained model knows.
        is_taught = torch.cat([one.is_taught[..., 0] for one in samples])
        ours = torch.cat([one.hidden[:, self.lag :] for one in heard])[is_taught]
        self.features = fitted_linear(ours, torch.cat([one.features for one in samples])[is_taught])
        self.log_variance = nn.Linear(ours.shape[1], config.shape.bottleneck, device=device)
        self.log_variance.weight.zero_()
        # Where the divergence has settled, each value's noise and its mean's spread add up to one.
        spread = heard[0].parts.sounds.square().mean(dim=(0, 1))
        self.log_variance.bias.copy_((1 - spread).clamp(LEAST_VARIANCE, MOST_VARIANCE).log())
        self.hearing, self.realism, self.adversary = None, None, None
        if HEARD & stage.losses.keys():
            encoder = whisper.whisper(config.labels.listener, device).encoder
            self.hearing = Hearing(encoder, config.rendering, stage.english_hearing)
        if "realism" in stage.losses:
            self.realism = Realism(Discriminator(config.shape.decoder_width // 8), device)
        if "adversary" in stage.losses:
            clips = [clip.about for clip in batches.store.clips]
            self.adversary = Adversary(clips, samples[0], config.shape.decoder_width // 2)

    def heads(self) -> list[Tensor]:
        """The weights that learn with the model, and not against it."""
        return [*self.features.parameters(), *self.log_variance.parameters()]

    def _content(self, model: Student, encoding: Encoding, batch: Batch) -> tuple[Tensor, Tensor]:
        """What the decoder is given, and its divergence."""
        parts, told = encoding.parts, batch.takes_phonemes.float()
        is_english = parts.english_log_odds.detach().sigmoid().where(batch.is_guessing, told)
        content = parts.sounds.lerp(model.content.english(parts, batch.detail), is_english)
        mean = parts.sounds.lerp(parts.detail, is_english)
        log_variance = self.log_variance(encoding.normed).clamp(-10, 2)
        noise = (log_variance / 2).exp() * torch.randn_like(mean)
        share = 1 + is_english * (batch.detail - 1)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
        return content + share * noise, divergence

    def _encoder_terms(self, encoding: Encoding, batch: Batch) -> dict[str, Tensor]:
        is_speech, lag = speech_in(batch.frames), self.lag
        weights = PAUSE_WEIGHT + (1 - PAUSE_WEIGHT) * is_speech[:, ::2]
        errors = (self.features(encoding.hidden[:, lag:]) - batch.features).abs()
        surprises = column_loss(encoding.parts.scores[:, lag:], batch.rows, ROW_SIZES)
        surprises = surprises[..., :1] + 0.3 * surprises[..., 1:].sum(dim=2, keepdim=True)
        english = encoding.parts.english_log_odds[:, lag:]
        is_english = batch.is_english.float().expand_as(english)
        speech = encoding.speech_log_odds[:, lag:].repeat_interleave(2, dim=1)
        return {
            "features": (errors * weights * batch.is_taught).mean(),
            "phonemes": (surprises * (batch.is_english | ~batch.is_speech)).mean(),
            "language": functional.binary_cross_entropy_with_logits(
                english, is_english, is_speech[:, ::2]
            ),
            "speech": functional.binary_cross_entropy_with_logits(speech, is_speech),
        }

    def forward(self, model: Student) -> dict[str, Tensor]:
        """The stage's losses on a new batch, before their weights."""
        batch = self.batches.draw(self.stage, self.lag)
        encoding = model.encode(batch.mels, batch.attributes)
        content, divergence = self._content(model, encoding, batch)
        hidden, whole = model.decode(content, batch.blend, encoding.speech)
        frames = whole[:, 2 * self.lag :]
        terms = self._encoder_terms(encoding, batch) | {"divergence": divergence}
        terms["voice"] = voice_loss(frames, batch.frames)
        terms["traits"] = sum(trait_losses(frames, batch.frames).values())
        if SPOKEN & self.stage.losses.keys():
            count = self.stage.heard_crops
            given = (one[:count] for one in (whole, content, hidden, batch.blend, encoding.speech))
            spoken = model.refined(*given)[:, 2 * self.lag :]
            terms["restraint"] = (spoken - frames[:count])[..., voice.ENVELOPE].square().mean()
            if self.hearing:
                terms |= self.hearing(spoken, batch)
            if self.realism:
                terms |= self.realism(spoken, batch)
        if self.adversary:
            terms |= self.adversary(frames, batch)
        return {name: terms[name] for name in self.stage.losses}
