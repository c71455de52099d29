"""Every training clip, end to end on the device, so that a batch is a few lookups."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..data.shards import StoredClip
from ..timing import STEP


class Store:
    """A `place` is a step's number among all the clips' steps."""

    def __init__(self, clips: Sequence[StoredClip], device: torch.device) -> None:
        self.clips, self.device = clips, device
        lengths = np.array([clip.steps for clip in clips])
        self.bounds = np.append(0, lengths.cumsum())
        self.lengths = torch.from_numpy(lengths).to(device)
        self.starts = self.lengths.cumsum(dim=0) - self.lengths
        parts = [torch.tensor(c.arrays["samples"][: c.steps * STEP]).to(device) for c in clips]
        self.pcm = torch.cat(parts).view(-1, STEP)
        self.power = torch.cat([_signal(one).square().mean(dim=1) for one in self.pcm.split(2**16)])
        totals = self.power.new_zeros(len(clips)).index_add(0, self.owners(), self.power)
        self.rms = (totals / self.lengths).sqrt()

    def __len__(self) -> int:
        return len(self.pcm)

    def owners(self) -> Tensor:
        """Each place's clip."""
        return torch.repeat_interleave(self.lengths)

    def places(self, numbers: Tensor, steps: Tensor) -> Tensor:
        """Of these steps of each clip. Clips begin and end in a pause, so they may wrap around."""
        return self.starts[numbers, None] + steps % self.lengths[numbers, None]

    def places_of(self, numbers: Sequence[int]) -> Tensor:
        ranges = [np.arange(*self.bounds[number : number + 2]) for number in numbers]
        return torch.from_numpy(np.concatenate(ranges)).to(self.device)

    def samples(self, places: Tensor) -> Tensor:
        """By place and sample."""
        return _signal(self.pcm[places])

    def excerpts(self, numbers: Tensor, steps: int) -> Tensor:
        """Samples from anywhere in each clip."""
        firsts = torch.randint(2**20, (len(numbers), 1), device=self.device)
        places = self.places(numbers, firsts + torch.arange(steps, device=self.device))
        return self.samples(places).flatten(1)

    def whole_clips(self, most_steps: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Places of clips of about one length, and which of them come before a clip's end."""
        lengths, order = self.lengths.sort(descending=True)
        # A GPU plans its work anew for each shape.
        longest, first = (lengths + -lengths % 16).tolist(), 0
        while first < len(order):
            numbers = order[first : first + max(1, most_steps // longest[first])]
            steps = torch.arange(longest[first], device=self.device)
            yield self.places(numbers, steps), steps < self.lengths[numbers, None]
            first += len(numbers)


def _signal(pcm: Tensor) -> Tensor:
    return pcm.float() / 32768
