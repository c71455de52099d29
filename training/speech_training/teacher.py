"""The teacher: from anyone's content to the donors' voice frames, with the future in view."""

from pathlib import Path

import numpy as np
import torch
from speech_eval.cache import steps
from torch import Tensor, nn
from torch.nn import functional

from . import content, voice_frames
from .donors import DONORS, tapes
from .layers import ConvNext
from .optimizer import Soap
from .store import load_arrays
from .voice_losses import voice_loss

WIDTH = 256
CROPS, CROP_STEPS = 12, 80
CLIPS_FOR_STATISTICS = 1000


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(content.WIDTH))
        self.register_buffer("deviation", torch.ones(content.WIDTH))
        self.trunk = nn.Sequential(
            nn.Linear(content.WIDTH, WIDTH),
            *(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(4)),
            nn.LayerNorm(WIDTH, elementwise_affine=False),
        )
        self.heads = nn.Linear(WIDTH, len(DONORS) * 2 * voice_frames.SIZE)

    def standardized(self, contents: Tensor) -> Tensor:
        return (contents.float() - self.mean) / self.deviation

    def frames(self, hidden: Tensor, blend: Tensor) -> Tensor:
        """`blend` gives each sequence's share of each donor."""
        each = self.heads(hidden).unflatten(2, (len(DONORS), -1))
        return torch.einsum("btdv,bd->btv", each, blend).reshape(len(hidden), -1, voice_frames.SIZE)


def _speaker_offsets(teacher: Teacher, labels: Path) -> Tensor:
    """Fits the teacher's scaling to real speech, and gives each real clip's offset from it."""
    paths = sorted(labels.glob("*.npz"))[:CLIPS_FOR_STATISTICS]
    clips = [torch.from_numpy(load_arrays(path, "content")["content"]) for path in paths]
    rows = torch.cat([clip[::5] for clip in clips]).float()
    teacher.mean.copy_(rows.mean(dim=0))
    teacher.deviation.copy_(rows.std(dim=0))
    return torch.stack([teacher.standardized(clip).mean(dim=0) for clip in clips])


def train_teacher(
    donors: Path, labels: Path, count: int, seed: int, device: torch.device
) -> tuple[Teacher, list[float]]:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    teacher = Teacher()
    offsets = _speaker_offsets(teacher, labels).to(device)
    teacher.to(device)
    heard_tapes, frame_tapes = tapes(donors, "content"), tapes(donors, "frames")
    lengths = np.array([len(tape) for tape in heard_tapes])
    length = min(CROP_STEPS, lengths.min())
    optimizer = Soap([{"params": list(teacher.parameters()), "lr": 3e-3}], weight_decay=0.1)
    losses = []
    for step in steps("teacher", count):
        chosen = random.choice(len(DONORS), CROPS, p=lengths / lengths.sum())
        crops = list(zip(chosen, random.integers(lengths[chosen] - length + 1), strict=True))
        contents = torch.stack([heard_tapes[d][at : at + length] for d, at in crops]).to(device)
        wanted = torch.stack([frame_tapes[d][2 * at : 2 * (at + length)] for d, at in crops])
        # Other speakers' offsets teach it to ignore who is speaking.
        moved = 1.5 * offsets[random.integers(len(offsets), size=CROPS), None]
        heard = teacher.standardized(contents) + moved
        hidden = teacher.trunk(heard + 0.5 * torch.randn_like(heard))
        blend = functional.one_hot(torch.from_numpy(chosen), len(DONORS)).float().to(device)
        loss = voice_loss(teacher.frames(hidden, blend), wanted.float().to(device))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(teacher.parameters(), 1)
        optimizer.advance(min((step + 1) / 30, 1, 1.5 * (1 - step / count)))
        losses.append(loss.item())
    return teacher.eval().requires_grad_(False), losses
