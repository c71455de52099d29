"""Trains and runs the small networks that label speech. They read steps in one long sequence."""

from collections.abc import Callable

import torch
from speech_eval.cache import steps
from torch import Tensor, nn

CROP_STEPS, PIECE_STEPS = 128, 2**16
RATE, WEIGHT_DECAY, WARM_UP_STEPS = 2e-3, 0.1, 30


def fit(
    name: str,
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    length: int,
    crops: int,
    count: int,
) -> None:
    """`loss` is given the numbers of each crop's steps, which are under `length`."""
    weights = list(network.train().parameters())
    optimizer = torch.optim.AdamW(weights, RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    offsets = torch.arange(CROP_STEPS, device=weights[0].device)
    for step in steps(name, count):
        share = min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / count))
        optimizer.param_groups[0]["lr"] = RATE * share
        optimizer.zero_grad()
        firsts = torch.randint(length, (crops, 1), device=offsets.device)
        loss((firsts + offsets) % length).backward()
        nn.utils.clip_grad_norm_(weights, 1)
        optimizer.step()
    network.eval()


@torch.no_grad()
def in_pieces(network: Callable[[Tensor], Tensor], sequence: Tensor) -> Tensor:
    """The pieces are so long that their edges do not matter."""
    return torch.cat([network(piece[None])[0] for piece in sequence.split(PIECE_STEPS)])
