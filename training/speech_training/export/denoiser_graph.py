"""The denoiser's part of studio's content encoder."""

import sys

import numpy as np
import onnx
from torch import nn

from ..models.denoiser import BINS, FLOOR, KEPT, LOG_SCALE, OVERLAP, Denoiser
from ..timing import FRAME, STEP
from .chunk_writer import ChunkWriter, read_layers
from .live_graph import layer_norm
from .onnx_writer import read_weights

# The element adds so many samples to its whole steps, for wav2vec2's overhang.
EXTRA_SAMPLES = 80


def _named(denoiser: Denoiser) -> nn.Module:
    """Its weights' names must differ from the translator's."""
    return nn.ModuleDict({"denoiser": denoiser})


def _mask(graph: ChunkWriter, model: Denoiser, power: str) -> str:
    shares = graph("Div", power, graph("Add", graph("ReduceMean", power), 1e-20))
    logs = graph("Mul", graph("Log", graph("Add", shares, FLOOR)), LOG_SCALE)
    usual = graph("ReduceMean", logs, axes=[0])
    steps = graph("Reshape", graph("Sub", logs, usual), [-1, 2 * BINS])
    rows = graph("Add", graph.linear(model.entry, steps), graph.linear(model.usual, usual))
    for block in model.blocks:
        rows = graph.block(block, rows)
    rows = layer_norm(graph, model.norm, rows)
    offsets, slopes = graph.linear(model.offsets, rows), graph.linear(model.slopes, rows)
    log_odds = graph("Add", offsets, graph("Mul", slopes, steps))
    return graph("Reshape", graph("Sigmoid", log_odds), [-1, 1, BINS])


def denoised(graph: ChunkWriter, model: Denoiser, samples: str) -> str:
    graph.name_weights(_named(model))
    basis, missing = graph.constant(model.basis.numpy()), STEP - EXTRA_SAMPLES
    padded = graph("Concat", np.zeros(STEP), samples, np.zeros(STEP + missing), axis=0)
    windows = graph.every(graph("Reshape", padded, [-1, FRAME]), step=1, taps=OVERLAP)
    spectra = graph("Reshape", graph("MatMul", windows, basis), [-1, 2, BINS])
    power = graph("ReduceMean", graph("Mul", spectra, spectra), axes=[1], keepdims=0)
    masked = graph("Reshape", graph("Mul", spectra, _mask(graph, model, power)), [-1, 2 * BINS])
    windows = graph("Gemm", masked, basis, transB=1)
    first, middle, last = (
        graph("Slice", windows, [2 - n, n * FRAME], [-n or sys.maxsize, (n + 1) * FRAME], [0, 1])
        for n in range(OVERLAP)
    )
    added = graph("Reshape", graph("Add", graph("Add", first, middle), last), [-1])
    sound = graph("Slice", added, [0], [-missing], [0])
    return graph("Add", graph("Mul", sound, 1 - KEPT), graph("Mul", samples, KEPT))


def read_denoising(encoder: onnx.ModelProto) -> Denoiser:
    read_weights(encoder, _named(model := Denoiser()))
    parts = model.entry, model.usual, model.blocks, model.offsets, model.slopes
    read_layers(encoder, parts, are_last=False)
    return model
