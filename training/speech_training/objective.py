"""The student's losses, and the parts of the model that exist only for them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from . import content, teacher, voice_frames
from .donors import DONORS
from .features import BANDS
from .layers import ConvNext
from .lessons import SEXES, Batch
from .listener import listening_loss
from .student import CODE_SIZE, Encoding, Shape, Student, delayed
from .voice_losses import trait_losses, voice_loss

# The mean envelope above which a frame is speech.
SPEECH_ENVELOPE = 0.5
PRIVATE_WIDTH = 64


@dataclass(frozen=True)
class Weights:
    bottleneck: float  # From 0 to 1: how much of the bottleneck's noise is drawn.
    divergence: float
    reconstruction: float
    listener: float


def draw_blends(count: int, device: torch.device) -> Tensor:
    """Voices lie near the first donor, of whom the teacher heard most."""
    blend = torch.rand(count, len(DONORS), device=device)
    blend[:, 0] += 0.5
    return blend / blend.sum(dim=1, keepdim=True)


def taught_frames(
    master: teacher.Teacher, hidden: Tensor, is_taught: Tensor, blend: Tensor
) -> Tensor:
    wanted = master.frames(hidden.float(), blend)
    wanted[..., voice_frames.VOICING].sigmoid_()
    wanted[..., voice_frames.ENVELOPE].clamp_(min=0)
    return wanted * is_taught[..., None].repeat_interleave(2, dim=1)


def speech_in(frames: Tensor) -> Tensor:
    return (frames[..., voice_frames.ENVELOPE].mean(2, True) > SPEECH_ENVELOPE).float()


class PrivateEncoder(nn.Module):
    """Sums up who is speaking, so that the content code need not."""

    def __init__(self) -> None:
        super().__init__()
        self.frames = nn.Sequential(
            nn.Linear(2 * BANDS, PRIVATE_WIDTH),
            *(ConvNext(PRIVATE_WIDTH, taps=5, ahead=2) for _ in range(2)),
        )
        self.code = nn.Linear(2 * PRIVATE_WIDTH, CODE_SIZE)

    def forward(self, mel_pairs: Tensor) -> Tensor:
        return self.code(torch.cat(torch.std_mean(self.frames(mel_pairs), dim=1), dim=1)).tanh()


class Objective(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.to_content = nn.Linear(shape.width, content.WIDTH)
        self.to_hidden = nn.Linear(shape.decoder_width, teacher.WIDTH)
        self.log_variance = nn.Linear(shape.width, shape.bottleneck)
        self.private_encoder = PrivateEncoder()
        self.to_sex = nn.Linear(CODE_SIZE, len(SEXES))
        self.to_mels = nn.Linear(shape.decoder_width, 2 * BANDS)
        nn.init.zeros_(self.log_variance.weight)
        nn.init.constant_(self.log_variance.bias, -2)

    def forward(
        self, student: Student, master: teacher.Teacher, batch: Batch, weights: Weights
    ) -> dict[str, Tensor]:
        """Gives each loss, already weighted."""
        encoding, losses = student.encode(batch.mels), {}
        code = encoding.content
        if weights.bottleneck:
            log_variance = self.log_variance(encoding.normed).clamp(-10, 2)
            divergence = (code.square() + log_variance.exp() - log_variance - 1).mean() / 2
            losses["divergence"] = weights.divergence * divergence
            code = code + weights.bottleneck * torch.randn_like(code) * (log_variance / 2).exp()
        losses |= self._distillation(student, master, batch, encoding, code, weights.listener)
        if weights.reconstruction:
            own = self._reconstruction(student, batch, encoding, code)
            losses |= {name: weights.reconstruction * loss for name, loss in own.items()}
        return losses

    def _distillation(
        self,
        student: Student,
        master: teacher.Teacher,
        batch: Batch,
        encoding: Encoding,
        code: Tensor,
        listener: float,
    ) -> dict[str, Tensor]:
        blend, lag = draw_blends(len(code), code.device), student.shape.lag_steps
        hidden = student.decode(code, blend @ student.donor_codes, encoding.speech)
        # The first steps answer for sound from before the crop.
        frames = student.decoder.frames(hidden)[:, 2 * lag :]
        wanted = taught_frames(master, batch.hidden, batch.is_taught, blend)[:, 2 * lag :]
        is_speech = speech_in(wanted)
        log_odds = encoding.speech_log_odds[:, lag:].repeat_interleave(2, dim=1)

        def mean_error(error: Tensor) -> Tensor:
            return (error.abs() * batch.is_taught[..., None])[:, lag:].mean()

        contents = master.standardized(batch.content)
        heard = {"listener": listener * listening_loss(frames, wanted)} if listener else {}
        return {
            **heard,
            "voice": voice_loss(frames, wanted),
            **trait_losses(frames, wanted, is_speech),
            "hidden": 0.7 * mean_error(self.to_hidden(hidden) - batch.hidden),
            "content": 0.7 * mean_error(self.to_content(encoding.hidden) - contents),
            "speech": 0.05 * functional.binary_cross_entropy_with_logits(log_odds, is_speech),
        }

    def _reconstruction(
        self, student: Student, batch: Batch, encoding: Encoding, code: Tensor
    ) -> dict[str, Tensor]:
        """The paper's autoencoder: content and the speaker's own code give the input back."""
        mel_pairs = batch.mels.reshape(len(code), -1, 2 * BANDS)
        private = self.private_encoder(mel_pairs)
        rebuilt = self.to_mels(student.decode(code, private, encoding.speech))
        sex = functional.cross_entropy(
            self.to_sex(private), batch.sex, ignore_index=-1, reduction="sum"
        )
        heard = delayed(mel_pairs, student.shape.lag_steps)
        return {
            "reconstruction": functional.l1_loss(rebuilt, heard),
            "private sex": 0.1 * sex / len(code),
        }
