"""English's teacher: from phonemes to the donors' voice frames.

It never hears the speaker, so its answers hold nothing of them but their timing.
"""

from torch import Tensor, nn

from ..config import LabelSettings
from ..data.phonemes import ROW_SIZES
from ..losses.voice import trait_losses, voice_loss
from ..models.layers import ConvNext
from ..models.teacher import DonorHeads
from .blends import blended, draw_blends
from .fitting import fit

WIDTH, BLOCKS = 256, 6
TRAITS = 0.3


class PhonemeSpeaker(DonorHeads):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = nn.ModuleList(nn.Embedding(size, WIDTH) for size in ROW_SIZES)
        for embedding in self.embeddings[1:]:
            embedding.weight.data *= 0.3
        self.blocks = nn.Sequential(
            *(ConvNext(WIDTH, taps=5, ahead=2) for _ in range(BLOCKS)),
            nn.LayerNorm(WIDTH, elementwise_affine=False),
        )
        self.add_heads(WIDTH)

    def trunk(self, rows: Tensor) -> Tensor:
        parts = zip(self.embeddings, rows.long().unbind(2), strict=True)
        return self.blocks(sum(embedding(column) for embedding, column in parts))


def train_phoneme_speaker(rows: Tensor, frames: Tensor, settings: LabelSettings) -> PhonemeSpeaker:
    """It learns the usual form of the many-language teacher's `frames`, over many speakers.

    That keeps more words than the donors' own speech does.
    """
    speaker = PhonemeSpeaker().to(rows.device)

    def loss(crops: Tensor) -> Tensor:
        blend = draw_blends(len(crops), rows.device)
        predicted = speaker.frames(speaker.trunk(rows[crops]), blend)
        wanted = blended(frames[crops].flatten(1, 2), blend)
        return voice_loss(predicted, wanted) + TRAITS * trait_losses(predicted, wanted)["traits"]

    fit("phoneme speaker", speaker, loss, len(rows), settings.crops, settings.speaker_steps)
    return speaker
