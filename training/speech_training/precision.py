"""Matrix products in bfloat16, which are four times as fast where the processor has it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import torch

_is_allowed = ContextVar("bfloat16", default=False)


@contextlib.contextmanager
def allowing_bfloat16() -> Iterator[None]:
    """Outside it, a model is as exact as the graph that is written from it."""
    token = _is_allowed.set(True)
    try:
        yield
    finally:
        _is_allowed.reset(token)


@functools.cache
def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@torch.compiler.assume_constant_result
def uses_bfloat16(device: torch.device) -> bool:
    return _is_allowed.get() and _has_bfloat16(device)


def quick_products(device: torch.device, is_wanted: bool = True) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, is_wanted and uses_bfloat16(device))


def fused(function: Callable[..., Any], device: torch.device) -> Callable[..., Any]:
    """On a GPU, small operations are bound by memory unless they are compiled together."""
    return torch.compile(function, dynamic=False) if device.type == "cuda" else function
