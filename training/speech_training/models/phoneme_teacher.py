"""The phoneme teacher: from phonemes and their lengths to the donors' voice frames.

It never hears the speaker, so its answers hold nothing of them but their timing.
"""

import numpy as np
from torch import Tensor, nn

from ..data.phonemes import ROW_SIZES, Aligner
from ..data.shards import StoredClip
from .layers import ConvNext
from .teacher import DonorHeads

WIDTH, BLOCKS = 192, 4


class PhonemeTeacher(DonorHeads):
    def __init__(self, aligner: Aligner) -> None:
        super().__init__()
        # In a tuple, it is no part of this module, and does not move to its device.
        self.aligners, self.aligned = (aligner,), dict[str, np.ndarray]()
        self.embeddings = nn.ModuleList(nn.Embedding(size, WIDTH) for size in ROW_SIZES)
        for embedding in self.embeddings[1:]:
            embedding.weight.data *= 0.3
        self.blocks = nn.Sequential(
            *(ConvNext(WIDTH, taps=5, ahead=2) for _ in range(BLOCKS)),
            nn.LayerNorm(WIDTH, elementwise_affine=False),
        )
        self.add_heads(WIDTH)

    def rows_of(self, clip: StoredClip) -> np.ndarray:
        if (name := clip.about.name) not in self.aligned:
            self.aligned[name] = self.aligners[0].rows(clip.arrays["features"], clip.about.text)
        return self.aligned[name]

    def trunk(self, rows: Tensor) -> Tensor:
        parts = zip(self.embeddings, rows.unbind(2), strict=True)
        return self.blocks(sum(embedding(column) for embedding, column in parts))
