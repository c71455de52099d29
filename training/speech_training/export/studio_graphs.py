"""The studio pack's two ONNX graphs for English."""

import itertools
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.numpy import load_file
from torch import nn

from ..data.reciter import PRIOR_WIDTH, VOCODER_HOP
from ..models import wav2vec2
from ..models.denoiser import Denoiser
from ..models.translator import FRAME_VALUES, INFORMED_BLOCKS, Translator
from .chunk_writer import ChunkWriter, ExternalWeight, edges, external_weight, read_layers
from .denoiser_graph import denoised
from .live_graph import gelu, layer_norm
from .onnx_writer import Writer, read_weights

FRONT_WIDTH, FIRST_STRIDE, LATER_TAPS = 512, 5, (3, 3, 3, 3, 2, 2)
# A frame reads 79 of the first layer's windows. The shortest input has 16 frames.
WINDOWS_A_FRAME, WINDOWS_BEYOND, FRONT_PIECES = 64, 15, 16
POSITION_TAPS, POSITION_GROUPS = 128, 16
FLOWS, FLOW_LAYERS = (6, 4, 2, 0), 4
# The vocoder's later stages make 32 samples of each of the first's, and read 9 more on each side.
LATER_GROWTH, LATER_REACH, LATER_PIECES = 32, 9, 16
VOCODER_STAGES, BRANCHES = 3, 3


class ContentEncoderWriter(ChunkWriter):
    """The denoiser, wav2vec2 up to the content layer, and the translator."""

    def __init__(self, denoiser: Denoiser, translator: Translator, safetensors: Path) -> None:
        super().__init__(translator, safetensors, "wav2vec2")
        self.denoiser, self.translator, self.safetensors = denoiser, translator, safetensors

    def _first_layer(self, samples: str) -> tuple[str, str, str]:
        """Its windows, weight and bias. It is linear, so the windows give its group norm."""
        name = "feature_extractor.conv_layers.0"
        level = self("Sqrt", self("Add", self("ReduceMean", self("Mul", samples, samples)), 1e-14))
        windows = self.every(self("Div", samples, level), step=1, taps=2)
        windows = self("Sub", windows, self("ReduceMean", windows, axes=[0]))
        weight = self("Reshape", self._borrow(f"{name}.conv.weight"), [FRONT_WIDTH, -1])
        products = self("Mul", self("Unsqueeze", windows, [1]), self("Unsqueeze", windows, [2]))
        covariance = self("ReduceMean", products, axes=[0], keepdims=0)
        spread = self("Mul", self("MatMul", weight, covariance), weight)
        variance = self("Abs", self("MatMul", spread, np.ones((2 * FIRST_STRIDE, 1))))
        gain, bias = self._pair(f"{name}.layer_norm")
        deviation = self("Sqrt", self("Add", variance, 1e-5))
        weight = self("Mul", weight, self("Div", self("Unsqueeze", gain, [1]), deviation))
        return windows, weight, bias

    def _front(self, samples: str) -> str:
        """In pieces that fit the processor's cache, and in floats, since bytes cost words here."""
        windows, weight, bias = self._first_layer(self("Reshape", samples, [-1, FIRST_STRIDE]))
        later, pieces = range(1, len(LATER_TAPS) + 1), []
        matrices = [self._filters(f"feature_extractor.conv_layers.{n}.conv.weight") for n in later]
        count = self("Div", self("Slice", self("Shape", windows), [0], [1]), [WINDOWS_A_FRAME])
        bounds = [self("Mul", edge, [WINDOWS_A_FRAME]) for edge in edges(self, count, FRONT_PIECES)]
        for start, end in itertools.pairwise(bounds):
            piece = self("Slice", windows, start, self("Add", end, [WINDOWS_BEYOND]), [0])
            rows = gelu(self, self("Gemm", piece, weight, bias, transB=1))
            for taps, matrix in zip(LATER_TAPS, matrices, strict=True):
                rows = gelu(self, self("MatMul", self.every(rows, 2, taps), matrix))
            pieces.append(rows)
        rows = self("Concat", *pieces, axis=0)
        rows = self._normed("feature_projection.layer_norm", rows)
        return self("Gemm", rows, *self._pair("feature_projection.projection"), transB=1)

    def _positions(self, rows: str) -> str:
        name = "encoder.pos_conv_embed.conv"
        stored = load_file(self.safetensors)
        lengths = np.linalg.norm(stored[f"wav2vec2.{name}.weight_v"], axis=(0, 1))
        bias, gains = self._borrow(f"{name}.bias"), stored[f"wav2vec2.{name}.weight_g"] / lengths
        weight = self("Mul", self._borrow(f"{name}.weight_v"), gains)
        pads = [POSITION_TAPS // 2, POSITION_TAPS // 2 - 1]
        geometry = self._geometry(POSITION_TAPS, pads=pads, group=POSITION_GROUPS)
        channels = self("Conv", self._channels_first(rows), weight, bias, **geometry)
        return self._rows(gelu(self, channels), wav2vec2.WIDTH)

    def _layer(self, name: str, rows: str) -> str:
        merged = self._attention(f"{name}.attention", rows, wav2vec2.WIDTH)
        rows = self._normed(f"{name}.layer_norm", self("Add", rows, merged))
        wide = gelu(self, self._dense(f"{name}.feed_forward.intermediate_dense", rows))
        narrow = self._dense(f"{name}.feed_forward.output_dense", wide)
        return self._normed(f"{name}.final_layer_norm", self("Add", rows, narrow))

    def _context(self, layer: nn.Linear, rows: str) -> str:
        mean = self("ReduceMean", self._plainly_normed(rows, layer.in_features), axes=[0])
        weight = self.constant(layer.weight.detach().numpy().T, self.names[id(layer.weight)])
        return self("Add", self("MatMul", mean, weight), layer.bias)

    def _translation(self, rows: str) -> str:
        model = self.translator
        rows = self.linear(model.entry, self("Div", self("Sub", rows, model.mean), model.deviation))
        for number, block in enumerate(model.blocks):
            if number in INFORMED_BLOCKS:
                rows = self("Add", rows, self._context(model.contexts[str(number)], rows))
            rows = self.block(block, rows)
        frames = self.linear(model.exit, layer_norm(self, model.norm, rows))
        return self("Reshape", frames, [-1, FRAME_VALUES])

    @torch.no_grad()
    def write(self) -> onnx.ModelProto:
        rows = self._front(denoised(self, self.denoiser, self.input("samples", "length")))
        rows = self._normed("encoder.layer_norm", self("Add", rows, self._positions(rows)))
        for number in range(wav2vec2.LAYER):
            rows = self._layer(f"encoder.layers.{number}", rows)
        self.output("frames", self._translation(rows), "count", FRAME_VALUES)
        return self.finish()


def read_translation(encoder: onnx.ModelProto, translator: Translator) -> None:
    read_weights(encoder, translator)
    read_layers(encoder, [translator.entry, translator.blocks, translator.exit], are_last=True)


class VocoderWriter(Writer):
    """A Piper voice's flow and waveform decoder. All such voices give the same graph."""

    def __init__(self, voice: Path) -> None:
        super().__init__(nn.Module())
        self.file, graph = voice.read_bytes(), onnx.load(voice).graph
        self.stored = {tensor.name: tensor for tensor in graph.initializer}
        self.layers = {node.name: node for node in graph.node}
        self.external: list[ExternalWeight] = []

    def _convolved(self, name: str, channels: str, kind: str = "Conv") -> str:
        node, weights = self.layers[f"/{name}/{kind}"], []
        for part, tensor in zip(
            ("weight", "bias"), map(self.stored.get, node.input[1:]), strict=False
        ):
            assert tensor is not None
            entry = external_weight(
                f"{name}.{part}", self.file.index(tensor.raw_data), list(tensor.dims)
            )
            if entry not in self.external:
                self.external.append(entry)
                self.input(entry["input"], *entry["shape"])
            weights.append(entry["input"])
        attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        return self(kind, channels, *weights, **attributes)

    def _halves(self, channels: str, width: int) -> list[str]:
        return self.several(2, "Split", channels, [width, width], axis=1)

    def _shift(self, name: str, half: str) -> str:
        hidden, skips = self._convolved(f"{name}/pre", half), []
        for number in range(FLOW_LAYERS):
            wide = self._convolved(f"{name}/enc/in_layers.{number}", hidden)
            signal, gate = self._halves(wide, PRIOR_WIDTH)
            gated = self("Mul", self("Tanh", signal), self("Sigmoid", gate))
            skip = self._convolved(f"{name}/enc/res_skip_layers.{number}", gated)
            if number + 1 < FLOW_LAYERS:
                change, skip = self._halves(skip, PRIOR_WIDTH)
                hidden = self("Add", hidden, change)
            skips.append(skip)
        return self._convolved(f"{name}/post", self._sum(skips))

    def _sum(self, values: list[str]) -> str:
        return values[0] if len(values) == 1 else self("Add", self._sum(values[1:]), values[0])

    def _branch(self, name: str, channels: str) -> str:
        for number in range(2):
            bent = self("LeakyRelu", channels, alpha=0.1)
            channels = self("Add", channels, self._convolved(f"{name}/convs.{number}", bent))
        return channels

    def _stage(self, stage: int, channels: str) -> str:
        bent = self("LeakyRelu", channels, alpha=0.1)
        channels = self._convolved(f"dec/ups.{stage}", bent, "ConvTranspose")
        names = (f"dec/resblocks.{BRANCHES * stage + n}" for n in range(BRANCHES))
        summed = self._sum([self._branch(name, channels) for name in names])
        return self("Mul", summed, 1 / BRANCHES)

    def _samples(self, channels: str) -> str:
        """The stages after the first, in pieces that fit the processor's cache."""
        length, pieces = self("Slice", self("Shape", channels), [2], [3]), []
        for start, end in itertools.pairwise(edges(self, length, LATER_PIECES)):
            first = self(
                "ReduceMax", self("Concat", self("Sub", start, [LATER_REACH]), [0], axis=0)
            )
            piece = self("Slice", channels, first, self("Add", end, [LATER_REACH]), [2])
            for stage in range(1, VOCODER_STAGES):
                piece = self._stage(stage, piece)
            piece = self._convolved("dec/conv_post", self("LeakyRelu", piece, alpha=0.01))
            kept = (self("Mul", self("Sub", at, first), [LATER_GROWTH]) for at in (start, end))
            pieces.append(self("Slice", piece, *kept, [2]))
        return self("Tanh", self("Concat", *pieces, axis=2))

    def write(self) -> onnx.ModelProto:
        channels = self.input("priors", 1, PRIOR_WIDTH, "count")
        for flow in FLOWS:
            flipped = self("Gather", channels, np.arange(PRIOR_WIDTH)[::-1], axis=1)
            kept, moved = self._halves(flipped, PRIOR_WIDTH // 2)
            moved = self("Sub", moved, self._shift(f"flow/flows.{flow}", kept))
            channels = self("Concat", kept, moved, axis=1)
        channels = self._convolved("dec/conv_pre", channels)
        samples = self("Reshape", self._samples(self._stage(0, channels)), [-1, VOCODER_HOP])
        self.output("samples", samples, "count", VOCODER_HOP)
        return self.finish()
