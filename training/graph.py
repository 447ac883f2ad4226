"""Writes the model as int8 ONNX graphs, one for the layers up to each exit.

A graph reads a batch of pairs of one length. It is spelt out, not traced, so that the position tables are
projected ahead of time. Its ranges are fixed by calibration, so a pair's scores do not depend on its batch.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from memtend.text.classifier import MAX_TOKENS, PARTS
from training.model import (
    ATTENTION_SCALE,
    EPSILON,
    HEAD_WIDTH,
    HEADS,
    WIDTH,
    Layer,
    PairModel,
    position_rows,
    split_heads,
)

Operand = str | Tensor | list[int]
Ranges = dict[nn.Module, Tensor]  # the least and greatest input of each linear layer, by channel

_RUNTIME = "com.microsoft"
# Without VNNI, x86 adds two products in 16 bits, which weights beyond 7 bits can overflow.
_WEIGHT_RANGE = 64
_SMOOTHING = 0.6


def quantised(values: Tensor, axis: int, limit: int = 127) -> tuple[Tensor, Tensor]:
    scale = values.abs().amax(axis, keepdim=True).clamp(min=1e-8) / limit
    return (values / scale).round().to(torch.int8), scale


def _calibrate(model: PairModel, examples: Iterable[tuple[list[int], list[int]]]) -> Ranges:
    ranges: Ranges = {}

    def record(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if isinstance(module, nn.Linear) and len(inputs[0]) == 1:  # not the position table
            rows = inputs[0].flatten(0, -2)
            ranges[module] = torch.stack(torch.cat((rows, ranges.get(module, rows))).aminmax(dim=0))

    with nn.modules.module.register_module_forward_pre_hook(record):
        for tokens, marks in examples:
            model(torch.tensor([tokens]), torch.tensor([marks]))
    return ranges


class _Writer:
    """Collects nodes and constants, and names their values."""

    def __init__(self) -> None:
        self._count = 0
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def _name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def _operand(self, value: Operand) -> str:
        if isinstance(value, str):
            return value
        array = torch.as_tensor(value).contiguous().numpy(force=True)
        self._constants.append(numpy_helper.from_array(array, self._name()))
        return self._constants[-1].name

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> str:
        names, output = [self._operand(value) for value in inputs], self._name()
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialised(self, inputs: dict[str, int], outputs: dict[str, str]) -> bytes:
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        ins = [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()]
        outs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "part", ins, outs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())


class _Translator(_Writer):
    """Mirrors `PairModel.forward`, without padding."""

    def __init__(self, model: PairModel, ranges: Ranges) -> None:
        super().__init__()
        self._model, self._ranges = model, ranges
        rows, by_distance = torch.unique(position_rows(MAX_TOKENS), return_inverse=True)
        self._positions = model.positions[rows]
        length = self._length = self.op("Shape", "marks", start=1)
        reach = self.op("Sub", [MAX_TOKENS], length), self.op("Add", [MAX_TOKENS + 1], length)
        self._rising = self.op("Slice", by_distance, *reach)
        self._falling = self.op("Slice", by_distance.flip(0), *reach)
        self._skew_end = self.op("Mul", length, self.op("Add", self.op("Mul", length, [2]), [1]))
        self._skew_shape = self.op("Concat", [0, HEADS], length, [-1], axis=0)

    def linear(self, states: str, *linears: nn.Linear) -> list[str]:
        """Layers that read the same states. As in SmoothQuant, outlying channels move into the weights."""
        largest = self._ranges[linears[0]].abs().amax(0)
        gain = largest.clamp(min=float(largest.median())) ** _SMOOTHING
        low, high = (self._ranges[linears[0]] / gain).aminmax()
        step = (high - low) / 255
        zero = (-low / step).round().to(torch.uint8)
        bytes_ = self.op("QuantizeLinear", self.op("Mul", states, 1 / gain), step, zero)
        results = []
        for linear in linears:
            weights, scale = quantised((linear.weight * gain).T, 0, _WEIGHT_RANGE)
            operands = (bytes_, weights, step, scale[0], zero, "", linear.bias)
            results.append(self.op("MatMulIntegerToFloat", *operands, domain=_RUNTIME))
        return results

    def heads(self, states: str) -> str:
        return self.op("Transpose", self.op("Reshape", states, [0, 0, HEADS, HEAD_WIDTH]), perm=[0, 2, 1, 3])

    def by_position(self, states: str, projection: nn.Linear, distances: str) -> str:
        table, scale = quantised(split_heads(projection(self._positions)), -1)
        restored = self.op("Mul", self.op("Cast", table, to=TensorProto.FLOAT), scale * ATTENTION_SCALE)
        columns = self.op("Transpose", self.op("Gather", restored, distances, axis=1), perm=[0, 2, 1])
        flat = self.op("Reshape", self.op("MatMul", states, columns), [0, HEADS, -1])
        shifted = self.op("Slice", flat, self._length, self._skew_end, [2])
        return self.op("Slice", self.op("Reshape", shifted, self._skew_shape), [0], self._length, [3])

    def layer(self, states: str, layer: Layer) -> str:
        if layer.marks.any():
            states = self.op("Add", states, self.op("Gather", layer.marks, "marks"))
        query, key, value = map(self.heads, self.linear(states, layer.query, layer.key, layer.value))
        scores = self.op("FusedMatMul", query, key, transB=1, alpha=ATTENTION_SCALE, domain=_RUNTIME)
        scores = self.op("Add", scores, self.by_position(query, layer.key, self._falling))
        from_position = self.by_position(key, layer.query, self._rising)
        scores = self.op("Add", scores, self.op("Transpose", from_position, perm=[0, 1, 3, 2]))
        attended = self.op("MatMul", self.op("Softmax", scores), value)
        attended = self.op("Reshape", self.op("Transpose", attended, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
        if layer is self._model.layers[-1]:
            states, attended = (self.op("Slice", rows, [0], [1], [1]) for rows in (states, attended))
        states = self.op("Add", states, *self.linear(attended, layer.mix))
        mixed = self.normed(states, layer.mix_norm)
        raised = self.op("Gelu", *self.linear(mixed, layer.up), domain=_RUNTIME)
        return self.normed(self.op("Add", mixed, *self.linear(raised, layer.down)), layer.down_norm)

    def normed(self, states: str, norm: nn.LayerNorm) -> str:
        return self.op("LayerNormalization", states, norm.weight, norm.bias, epsilon=EPSILON)

    def part(self, first: int, last: int) -> bytes:
        model, states = self._model, "states"
        if first == 0:
            words, scale = quantised(model.words, -1)
            states = self.op("Cast", self.op("Gather", words, "states"), to=TensorProto.FLOAT)
            states = self.op("Mul", states, self.op("Gather", scale, "states"))
        layers: list[Any] = list(model.layers)
        for layer in layers[first:last]:
            states = self.layer(states, layer)
        head: Any = model if last == PARTS[-1] else model.exits[PARTS.index(last)]
        [features] = [states] if head is model else self.linear(states, head.features)
        summary = self.op("ReduceMax", features, axes=[1])
        pooled = self.op("Gelu", *self.linear(summary, head.pooler), domain=_RUNTIME)
        scores = self.op("Flatten", self.op("Softmax", *self.linear(pooled, head.verdict)))
        inputs = {"states": TensorProto.FLOAT if first else TensorProto.INT64, "marks": TensorProto.INT64}
        return self.serialised(inputs, {"scores": scores, "next": states})


def to_onnx(model: PairModel, examples: Iterable[tuple[list[int], list[int]]]) -> list[bytes]:
    """Each part takes `states` (at first, tokens) and `marks`, and gives `scores` and `next` states."""
    with torch.no_grad():
        ranges = _calibrate(model, examples)
        return [_Translator(model, ranges).part(*layers) for layers in pairwise((0, *PARTS))]
