"""The teacher: from anyone's features to the donors' voice frames, with the future in view."""

import torch
from torch import Tensor, nn

from ..config import TeacherSettings
from ..data import voice_frames
from ..data.donors import DONORS
from ..data.labelling import Encode
from . import wav2vec2, whisper
from .detector import Detector
from .layers import ConvNext
from .neighbours import Neighbours

WIDTH = 256
OFFSET_DOUBT_STEPS = 50


def feature_width(settings: TeacherSettings) -> int:
    return whisper.WIDTHS.get(settings.encoder, wav2vec2.WIDTH)


def pretrained_encoder(settings: TeacherSettings, device: torch.device) -> Encode:
    if settings.encoder == wav2vec2.MODEL:
        return wav2vec2.Wav2Vec2Features(settings.layer, device)
    return whisper.WhisperFeatures(settings.encoder, settings.layer, device, settings.registers)


class DonorHeads(nn.Module):
    """A teacher's last layer."""

    def add_heads(self, width: int) -> None:
        self.shared_head = nn.Linear(width, 2 * voice_frames.SIZE)
        self.heads = nn.Linear(width, len(DONORS) * 2 * voice_frames.SIZE)
        nn.init.zeros_(self.heads.weight)

    def frames(self, hidden: Tensor, blend: Tensor) -> Tensor:
        """`blend` has each donor's share of a sequence or step, and is zero for a real voice."""
        each = self.heads(hidden).unflatten(2, (len(DONORS), -1))
        shares = blend.reshape(len(blend), -1, len(DONORS), 1)
        pairs = self.shared_head(hidden) + (each * shares).sum(dim=2)
        return pairs.reshape(len(hidden), -1, voice_frames.SIZE)


class Teacher(DonorHeads):
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: TeacherSettings) -> None:
        super().__init__()
        self.settings, size = settings, feature_width(settings)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))
        self.snap: nn.Module = nn.Identity()
        if settings.pool:
            self.snap = Neighbours(settings.pool, size, settings.axes, settings.neighbours)
        self.trunk = nn.Sequential(
            nn.Linear(settings.axes or size, WIDTH),
            *(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(settings.blocks)),
            nn.LayerNorm(WIDTH, elementwise_affine=False),
        )
        # Real voices teach the shared head the sounds that the donors never make.
        self.add_heads(WIDTH)
        self.detector = Detector(size) if settings.detector_steps else None

    def standardized(self, features: Tensor) -> Tensor:
        return (features.float() - self.mean) / self.deviation

    def offset(self, features: Tensor) -> Tensor:
        """What lasts for a whole clip is its speaker and room, unless the clip is short."""
        return self.standardized(features).sum(dim=0) / (len(features) + OFFSET_DOUBT_STEPS)

    def centred(self, features: Tensor) -> Tensor:
        """For one whole clip."""
        return self.standardized(features) - self.offset(features)
