"""The running norms of one content code."""

import torch
from torch import Tensor, nn

from ..config import Norms
from .class_norm import ClassNorm
from .usage_norm import UsageNorm


class CodeNorms(nn.Module):
    def __init__(self, norms: Norms, size: int) -> None:
        super().__init__()
        self.content = ClassNorm(norms.content, size) if norms.content.classes else None
        self.usage = UsageNorm(norms.usage, size) if norms.usage.classes else None

    def fit(self, codes: list[Tensor], speech: list[Tensor]) -> list[Tensor]:
        """Fits each norm behind the last, on many speakers' clips. Gives their normed codes."""
        if self.content:
            self.content.fit(torch.cat(codes, dim=1)[0])
            codes = list(map(self.content, codes, speech))
        if self.usage:
            self.usage.fit_usage(torch.cat(codes, dim=1)[0], torch.cat(speech, dim=1)[0])
            codes = list(map(self.usage, codes, speech))
        return codes

    def forward(self, code: Tensor, speech: Tensor) -> Tensor:
        for norm in filter(None, (self.content, self.usage)):
            code = norm(code, speech)
        return code
