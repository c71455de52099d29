"""What the graphs that hear whole chunks share.

The publishers' weights are inputs, which the element reads from the publishers' own files.
"""

import itertools
import json
import math
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from ..models.layers import ConvNext, TimeFilter
from ..models.whisper import HEAD_WIDTH
from .live_graph import gelu, layer_norm
from .onnx_writer import Writer, rounded_columns

ExternalWeight = dict[str, Any]


def external_weight(name: str, offset: int, shape: list[int]) -> ExternalWeight:
    return {"input": name, "offset": offset, "shape": shape}


def edges(graph: Writer, length: str, pieces: int) -> list[str]:
    """Where nearly equal pieces begin, and where the last ends."""
    return [graph("Div", graph("Mul", length, [n]), [pieces]) for n in range(pieces + 1)]


def external_weights(name: str, path: Path, tensors: Sequence[ExternalWeight]) -> dict[str, Any]:
    """Their entry in the manifest, where the file has that name."""
    checksum = 0
    for entry in tensors:
        values = np.fromfile(path, "<f4", math.prod(entry["shape"]), offset=entry["offset"])
        checksum = zlib.crc32(values.tobytes(), checksum)
    return {"file": name, "crc32": checksum, "tensors": tensors}


class ChunkWriter(Writer):
    """For a model of ours behind a pretrained encoder, whose tensors' names begin with `prefix`."""

    def __init__(self, model: nn.Module, safetensors: Path, prefix: str) -> None:
        super().__init__(model)
        self.prefix = prefix
        with safetensors.open("rb") as file:
            self.index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self.data_start = file.tell()
        self.external: list[ExternalWeight] = []
        self.quantized: dict[str, list[str]] = {}

    def _declare(self, name: str, **more: bool) -> list[int]:
        entry = self.index[f"{self.prefix}.{name}"]
        offset = self.data_start + entry["data_offsets"][0]
        self.external.append(external_weight(name, offset, entry["shape"]) | more)
        return entry["shape"]

    def _borrow(self, name: str) -> str:
        return self.input(name, *self._declare(name))

    def _pair(self, name: str) -> tuple[str, str]:
        return self._borrow(f"{name}.weight"), self._borrow(f"{name}.bias")

    def _borrow_levels(self, name: str) -> tuple[str, str]:
        """The element turns the matrix, and rounds it to bytes with a scale for each column."""
        columns, depth = self._declare(name, levels=True)
        matrix = self.input(name, depth, columns, kind=onnx.TensorProto.INT8)
        return matrix, self.input(f"{name}.scale", columns)

    def _in_bytes(self, rows: str) -> list[str]:
        """Each row is brought to one size first, so that a soft frame keeps all eight bits."""
        if rows not in self.quantized:
            sizes = self("Add", self("ReduceMax", self("Abs", rows), axes=[1]), 1e-12)
            parts = self.several(3, "DynamicQuantizeLinear", self("Div", rows, sizes))
            self.quantized[rows] = [sizes, *parts]
        return self.quantized[rows]

    def _dense(self, name: str, rows: str) -> str:
        sizes, levels, scale, zero = self._in_bytes(rows)
        matrix, scales = self._borrow_levels(f"{name}.weight")
        sums = self("Cast", self("MatMulInteger", levels, matrix, zero), to=onnx.TensorProto.FLOAT)
        product = self("Mul", self("Mul", sums, self("Mul", scale, scales)), sizes)
        has_bias = f"{self.prefix}.{name}.bias" in self.index
        return self("Add", product, self._borrow(f"{name}.bias")) if has_bias else product

    def _normed(self, name: str, rows: str) -> str:
        return self("LayerNormalization", rows, *self._pair(name))

    def _plainly_normed(self, rows: str, width: int) -> str:
        return self("LayerNormalization", rows, np.ones(width), np.zeros(width))

    def _channels_first(self, rows: str) -> str:
        return self("Unsqueeze", self("Transpose", rows), [0])

    def _rows(self, channels: str, width: int) -> str:
        return self("Transpose", self("Reshape", channels, [width, -1]))

    def every(self, rows: str, step: int, taps: int) -> str:
        """Each run of `taps` rows as one row. Products of these are faster than convolutions."""
        ends = (tap + 1 - taps or sys.maxsize for tap in range(taps))
        parts = (self("Slice", rows, [tap], [end], [0], [step]) for tap, end in enumerate(ends))
        return self("Concat", *parts, axis=1)

    def _geometry(self, taps: int, **given: Any) -> dict[str, Any]:
        """The built-in back end wants each of these spelled out."""
        return {"kernel_shape": [taps], "strides": [1], "dilations": [1]} | given

    def _filters(self, name: str) -> str:
        """A convolution's, as the matrix for the rows that `every` gives."""
        filters = self._borrow(name)
        width = self.external[-1]["shape"][0]
        return self("Reshape", self("Transpose", filters, perm=[2, 1, 0]), [-1, width])

    def _attention(self, name: str, rows: str, width: int) -> str:
        def by_head(part: str, order: list[int]) -> str:
            projected = self._dense(f"{name}.{part}_proj", rows)
            split = self("Reshape", projected, [-1, width // HEAD_WIDTH, HEAD_WIDTH])
            return self("Transpose", split, perm=order)

        scores = self("MatMul", by_head("q", [1, 0, 2]), by_head("k", [1, 2, 0]))
        weights = self("Softmax", self("Mul", scores, HEAD_WIDTH**-0.5))
        heads = self("Transpose", self("MatMul", weights, by_head("v", [1, 0, 2])), perm=[1, 0, 2])
        return self._dense(f"{name}.out_proj", self("Reshape", heads, [-1, width]))

    def linear(self, layer: nn.Linear, row: str) -> str:
        """Stored in eight bits, and run in floats: a scale over many rows would join them."""
        integers, scale = rounded_columns(layer.weight.detach().numpy().T, 127)
        floats = self("Mul", self("Cast", integers, to=onnx.TensorProto.FLOAT), scale)
        return self("Add", self("MatMul", row, floats), layer.bias)

    def block(self, block: ConvNext, rows: str) -> str:
        (taps, width), pads = block.filter.weight.shape, block.filter.padding[2:]
        kernel = block.filter.weight.detach().T[:, None].numpy()
        geometry = self._geometry(taps, pads=pads, group=width)
        filtered = self("Conv", self._channels_first(rows), kernel, **geometry)
        normed = layer_norm(self, block.norm, self._rows(filtered, width))
        wide = gelu(self, self.linear(block.perceptron.widen, normed))
        return self("Add", rows, self.linear(block.perceptron.narrow, wide))


@torch.no_grad()
def read_layers(graph: onnx.ModelProto, parts: Sequence[nn.Module], are_last: bool) -> None:
    """Undoes `linear` and `block`, whose matrices and filters are known by their order alone.

    The `parts` are the first of the graph's own layers, or else the last.
    """
    stored = [torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.graph.initializer]
    matrices = [one * scale for one, scale in itertools.pairwise(stored) if one.dtype == torch.int8]
    kernels = [one[:, 0] for one in stored if one.ndim == 3 and len(one) > one.shape[1] == 1]
    for kind, found in ((nn.Linear, matrices), (TimeFilter, kernels)):
        layers = [layer for part in parts for layer in part.modules() if isinstance(layer, kind)]
        own = found[-len(layers) :] if are_last else found[: len(layers)]
        for layer, weight in zip(layers, own, strict=True):
            layer.weight.copy_(weight.T)
