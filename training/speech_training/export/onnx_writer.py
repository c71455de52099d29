"""Writes ONNX an operator at a time. Weights keep their PyTorch names, to be read back."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

OPSET, IR_VERSION = 17, 8
# Without VNNI, two products of 8-bit weights can overflow the 16 bits that they are added in.
LARGEST_WEIGHT = 63
SMALLEST_QUANTIZED = 16_384
NEXT = ".next"


def rounded_columns(matrix: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Its bytes, and each column's scale."""
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / largest
    return np.round(matrix / scales).astype(np.int8), scales


class Writer:
    def __init__(self, model: nn.Module, smallest_quantized: float = SMALLEST_QUANTIZED) -> None:
        self.names: dict[int, str] = {}
        self.name_weights(model)
        self.smallest_quantized = smallest_quantized
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, onnx.TensorProto] = {}
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self.output_names: dict[str, str] = {}
        self.states: dict[str, tuple[int, ...]] = {}
        self.speaker_states: set[str] = set()

    def name_weights(self, model: nn.Module) -> None:
        self.names |= {
            id(weight): name for name, weight in model.state_dict(keep_vars=True).items()
        }

    def constant(self, value: Any, name: str = "") -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = name or f"constant{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(array, name)
        return name

    def weight(self, tensor: Tensor) -> str:
        return self.constant(tensor.detach().numpy(), self.names[id(tensor)])

    def several(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Inputs are names of values, weights of the model, or plain numbers."""
        names = [
            given
            if isinstance(given, str)
            else (self.weight(given) if isinstance(given, Tensor) else self.constant(given))
            for given in inputs
        ]
        name = f"{kind}{len(self.nodes)}"
        outputs = [f"{name}.{index}" for index in range(count)]
        self.nodes.append(helper.make_node(kind, names, outputs, name, **attributes))
        return outputs

    def __call__(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, kind, *inputs, **attributes)[0]

    def input(self, name: str, *shape: int | str, kind: int = onnx.TensorProto.FLOAT) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, *shape: int | str) -> None:
        is_taken = value in self.output_names or value in (given.name for given in self.inputs)
        self.output_names[self("Identity", value) if is_taken else value] = name
        self.outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    def state(self, *shape: int) -> str:
        """An input that starts as zeros, and is then what the last step gave to `keep`."""
        name = f"state{len(self.states)}"
        self.states[name] = shape
        return self.input(name, *shape)

    def keep(self, state: str, value: str) -> str:
        self.output(state + NEXT, value, *self.states[state])
        return value

    def linear(self, layer: nn.Linear, row: str) -> str:
        name, weight = self.names[id(layer.weight)], layer.weight.detach().numpy().T
        return self("Add", self.product(row, weight, name), layer.bias)

    def product(self, row: str, weight: np.ndarray, name: str) -> str:
        if weight.size < self.smallest_quantized:
            return self("MatMul", row, self.constant(weight, name))
        levels, scale = rounded_columns(weight, LARGEST_WEIGHT)
        integers = self.constant(levels, name)
        # One row a product, so its scale never depends on other frames.
        quantized, row_scale, zero = self.several(3, "DynamicQuantizeLinear", row)
        product = self("MatMulInteger", quantized, integers, zero, np.int8(0))
        scales = self("Mul", row_scale, self.constant(scale, f"{name}.scale"))
        return self("Mul", self("Cast", product, to=onnx.TensorProto.FLOAT), scales)

    def finish(self) -> onnx.ModelProto:
        # Values are renamed, since ONNX Runtime copies whatever passes through an Identity.
        for names in (names for node in self.nodes for names in (node.input, node.output)):
            names[:] = [self.output_names.get(name, name) for name in names]
        constants = list(self.constants.values())
        graph = helper.make_graph(self.nodes, "step", self.inputs, self.outputs, constants)
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets)
        onnx.checker.check_model(model, full_check=True)
        return model


def read_weights(graph: onnx.ModelProto, model: nn.Module) -> None:
    """Sets every tensor of `model` that a `Writer` stored in `graph`."""
    stored = {c.name: torch.tensor(numpy_helper.to_array(c)) for c in graph.graph.initializer}
    turned = {f"{n}.weight" for n, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    for name, tensor in model.state_dict().items():
        if name in stored:
            weight = stored[name] * stored.get(f"{name}.scale", 1.0)
            tensor.copy_(weight.T if name in turned else weight)
