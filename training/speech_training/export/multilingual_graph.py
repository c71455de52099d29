"""A teacher, its detector and its Whisper as one ONNX graph: from log-mels to voice frames."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import torch

from ..data.donors import DONORS
from ..data.features import BANDS
from ..models import whisper
from ..models.neighbours import GAIN, LEVELS
from ..models.student import STEP_VALUES
from ..models.teacher import OFFSET_DOUBT_STEPS, WIDTH, Teacher
from .chunk_writer import ChunkWriter, edges
from .live_graph import gelu, layer_norm
from .onnx_writer import LARGEST_WEIGHT, rounded_columns

# Or a chunk's likenesses to the pool would take 50 MB. The shortest chunk has 16 steps.
SEARCH_PIECES = 16


class MultilingualWriter(ChunkWriter):
    def __init__(self, teacher: Teacher, safetensors: Path) -> None:
        super().__init__(teacher, safetensors, "model.encoder")
        self.teacher, self.width = teacher, len(teacher.mean)

    def _convolved(self, name: str, rows: str, width: int, step: int) -> str:
        edge = self.constant(np.zeros((1, width)))
        windows = self.every(self("Concat", edge, rows, edge, axis=0), step, taps=3)
        product = self("MatMul", windows, self._filters(f"{name}.weight"))
        return gelu(self, self("Add", product, self._borrow(f"{name}.bias")))

    def _layer(self, number: int, rows: str) -> str:
        name, settings = f"layers.{number}", self.teacher.settings
        normed = self._normed(f"{name}.self_attn_layer_norm", rows)
        rows = self("Add", rows, self._attention(f"{name}.self_attn", normed, self.width))
        wide = gelu(
            self, self._dense(f"{name}.fc1", self._normed(f"{name}.final_layer_norm", rows))
        )
        if number + 1 == settings.layer and not settings.registers:
            kept = np.ones(4 * self.width)
            kept[whisper.REGISTER_NEURONS[settings.encoder, settings.layer]] = 0
            wide = self("Mul", wide, kept)
        return self("Add", rows, self._dense(f"{name}.fc2", wide))

    def _standardized(self, mels: str) -> str:
        rows = self._convolved("conv2", self._convolved("conv1", mels, BANDS, 1), self.width, 2)
        count = self("Slice", self("Shape", rows), [0], [1])
        positions = self("Slice", self._borrow("embed_positions.weight"), [0], count, [0])
        rows = self("Add", rows, positions)
        for number in range(self.teacher.settings.layer):
            rows = self._layer(number, rows)
        features = self._plainly_normed(rows, self.width)
        return self("Div", self("Sub", features, self.teacher.mean), self.teacher.deviation)

    def _log_odds(self, rows: str) -> str:
        detector = self.teacher.detector
        assert detector
        rows = self.linear(detector.entry, rows)
        for block in detector.blocks:
            rows = self.block(block, rows)
        return self.linear(detector.exit, layer_norm(self, detector.norm, rows))

    def _centred(self, rows: str, log_odds: str) -> str:
        """Only speech counts, since a chunk may be mostly a pause, and a training clip is not."""
        speech = self("Sigmoid", self("Slice", log_odds, [0], [1], [1]))
        weights = self("Transpose", speech)
        count = self("Add", self("MatMul", weights, speech), float(OFFSET_DOUBT_STEPS))
        return self("Sub", rows, self("Div", self("MatMul", weights, rows), count))

    def _snapped(self, centred: str) -> str:
        """A row's own scale changes no ranking, so the search leaves it out."""
        snap = self.teacher.snap
        integers, scales = rounded_columns(snap.pool.numpy().T / LEVELS, LARGEST_WEIGHT)
        closeness = self.constant(1 / np.maximum(np.linalg.norm(integers, axis=0), 1))
        matrix, gains = self.constant(integers), self.constant(GAIN * scales)
        queries = self("MatMul", centred, snap.axes)
        _, levels, _, zero = self._in_bytes(queries)
        length, found = self("Slice", self("Shape", queries), [0], [1]), []
        for start, end in itertools.pairwise(edges(self, length, SEARCH_PIECES)):
            sums = self("MatMulInteger", self("Slice", levels, start, end, [0]), matrix, zero)
            cosines = self("Mul", self("Cast", sums, to=onnx.TensorProto.FLOAT), closeness)
            found.append(self.several(2, "TopK", cosines, [snap.count])[1])
        nearest = self("Concat", *found, axis=0)
        values = self("Cast", self("Gather", matrix, nearest, axis=1), to=onnx.TensorProto.FLOAT)
        values = self("Mul", values, self("Gather", gains, nearest))
        return self("Transpose", self("ReduceMean", values, axes=[2], keepdims=0))

    def _frames(self, snapped: str, blend: str) -> str:
        entry, *blocks, _ = self.teacher.trunk
        rows = self.linear(entry, snapped)
        for block in blocks:
            rows = self.block(block, rows)
        hidden = self._plainly_normed(rows, WIDTH)
        each = self.linear(self.teacher.heads, hidden)
        own = self("MatMul", blend, self("Reshape", each, [-1, len(DONORS), STEP_VALUES]))
        shared = self.linear(self.teacher.shared_head, hidden)
        return self("Add", shared, self("Reshape", own, [-1, STEP_VALUES]))

    @torch.no_grad()
    def write(self) -> onnx.ModelProto:
        rows = self._standardized(self.input("mels", "length", BANDS))
        log_odds = self._log_odds(rows)
        snapped = self._snapped(self._centred(rows, log_odds))
        frames = self._frames(snapped, self.input("blend", 1, len(DONORS)))
        self.output("steps", self("Concat", frames, log_odds, axis=1), "count", STEP_VALUES + 2)
        return self.finish()
