"""Which phoneme each step of English says.

Gaussian states with one covariance align the transcripts, by Viterbi training from a flat start. A
recognizer learns from that, aligns them again, and then labels the clips that have no transcript.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..config import LabelSettings
from ..data import phonemes
from ..data.phonemes import ROW_SIZES, STATES
from ..models.layers import ConvNext
from .fitting import fit, in_pieces
from .store import Store

MOST_CLIPS_FITTED, ROUNDS = 1200, 9
# Neighbouring steps are far from independent.
EVIDENCE = 0.5
RIDGE = 0.01
WIDTH, BLOCKS = 320, 4
# The recognizer's share of steps before it aligns, and how far it discounts a common state.
FIRST_SHARE, PRIOR_WEIGHT = 0.35, 0.5
INPUT_DROPOUT = 0.2
SIZES = (STATES, *ROW_SIZES)


def column_loss(scores: Tensor, rows: Tensor, sizes: Sequence[int]) -> Tensor:
    """Cross-entropy, by sequence, step and column."""
    columns = zip(scores.split(sizes, dim=2), rows.long().split(1, dim=2), strict=True)
    return -torch.cat([one.log_softmax(dim=2).gather(2, right) for one, right in columns], dim=2)


def _by_clip(store: Store, numbers: Sequence[int], values: Tensor) -> list[np.ndarray]:
    return np.split(values.cpu().numpy(), np.diff(store.bounds)[numbers].cumsum()[:-1])


def _aligned(store: Store, numbers: Sequence[int], scores: Tensor) -> Tensor:
    scripts = (store.clips[number].arrays["script"].astype(np.int64) for number in numbers)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        rows = pool.map(phonemes.aligned, _by_clip(store, numbers, scores), scripts)
    return torch.from_numpy(np.concatenate(list(rows))).to(store.device)


def _gaussian_states(store: Store, numbers: Sequence[int], features: Tensor) -> nn.Linear:
    places = store.places_of(numbers)
    rows, powers = features[places].double(), _by_clip(store, numbers, store.power[places])
    scripts = (store.clips[number].arrays["script"][:, 0] for number in numbers)
    first = np.concatenate(list(map(phonemes.flat_start, powers, scripts)))
    states, products = torch.from_numpy(first).to(places), rows.T @ rows
    scores = nn.Linear(rows.shape[1], STATES, device=store.device).requires_grad_(False)
    for _ in range(ROUNDS):
        counts = states.bincount(minlength=STATES)[:, None]
        means = rows.new_zeros(STATES, rows.shape[1]).index_add(0, states, rows) / (counts + 3)
        within = (products - (counts * means).T @ means) / len(rows)
        within.diagonal().add_(RIDGE * within.diagonal().mean())
        weight = EVIDENCE * torch.linalg.solve(within, means.T).T
        scores.weight.copy_(weight)
        scores.bias.copy_(-(weight * means).sum(dim=1) / 2)
        states = _aligned(store, numbers, scores(rows.float()))[:, 0]
    return scores


def transcribe(store: Store, early: Tensor, late: Tensor, settings: LabelSettings) -> Tensor:
    """Each place's row of `ROW_SIZES`. `early` features keep time, and `late` ones know words."""
    numbers = [number for number, clip in enumerate(store.clips) if "script" in clip.arrays]
    states = _gaussian_states(store, numbers[:: 1 + len(numbers) // MOST_CLIPS_FITTED], early)
    places = store.places_of(numbers)
    rows = _aligned(store, numbers, states(early[places].float()))
    recognizer = nn.Sequential(
        nn.Dropout(INPUT_DROPOUT),
        nn.Linear(early.shape[1] + late.shape[1], WIDTH),
        *(ConvNext(WIDTH, taps=7, ahead=3) for _ in range(BLOCKS)),
        nn.LayerNorm(WIDTH),
        nn.Linear(WIDTH, sum(SIZES)),
    ).to(store.device)

    def scores_at(heard: Tensor) -> Tensor:
        return recognizer(torch.cat([early[heard], late[heard]], dim=2).float())

    def loss(crops: Tensor) -> Tensor:
        return column_loss(scores_at(places[crops]), rows[crops], SIZES).mean()

    def likeliest(heard: Tensor) -> Tensor:
        columns = scores_at(heard).split(SIZES, dim=2)[1:]
        best = torch.stack([one.argmax(dim=2) for one in columns], dim=2)
        return best * (best[..., :1] > 0)

    first_steps = round(FIRST_SHARE * settings.recognizer_steps)
    fit("recognizer", recognizer, loss, len(places), settings.crops, first_steps)
    prior = (rows[:, 0].bincount(minlength=STATES) + 1).log()
    heard = in_pieces(lambda at: functional.log_softmax(scores_at(at)[..., :STATES], 2), places)
    rows = _aligned(store, numbers, heard - PRIOR_WEIGHT * prior)
    later_steps = settings.recognizer_steps - first_steps
    fit("recognizer", recognizer, loss, len(places), settings.crops, later_steps)
    every = in_pieces(likeliest, torch.arange(len(store), device=store.device))
    every[places] = rows[:, 1:]
    return every.to(torch.uint8)
