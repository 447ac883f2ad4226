"""Writes the model as an int8 ONNX graph that reads one pair.

The graph is spelt out, not traced, so that the position tables are projected ahead of time and
the upper layers sit in a branch that the screen can skip.
"""

from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from memtend.text.classifier import LABELS, MAX_TOKENS
from training.model import (
    ATTENTION_SCALE,
    EPSILON,
    HEAD_WIDTH,
    HEADS,
    SCREEN_LAYERS,
    WIDTH,
    Layer,
    PairModel,
    position_rows,
    split_heads,
)

Operand = str | Tensor | list[int]

_RUNTIME = "com.microsoft"
# Without VNNI, x86 adds two products in 16 bits, which weights beyond 7 bits can overflow.
_WEIGHT_RANGE = 64


def _quantised(values: Tensor, axis: int, limit: int = 127) -> tuple[Tensor, Tensor]:
    scale = values.abs().amax(axis, keepdim=True).clamp(min=1e-8) / limit
    return (values / scale).round().to(torch.int8), scale


def _floats(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, len(LABELS)])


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

    def graph(self, inputs: list[onnx.ValueInfoProto], output: str) -> onnx.GraphProto:
        return helper.make_graph(self._nodes, self._name(), inputs, [_floats(output)], self._constants)


class _Translator(_Writer):
    """Mirrors `PairModel.forward` for one pair, without padding."""

    def __init__(self, model: PairModel) -> None:
        super().__init__()
        self._model = model
        rows, by_distance = torch.unique(position_rows(MAX_TOKENS), return_inverse=True)
        self._positions = model.positions[rows]
        length = self.op("Shape", "tokens")
        reach = self.op("Sub", [MAX_TOKENS], length), self.op("Add", [MAX_TOKENS + 1], length)
        self._rising = self.op("Slice", by_distance, *reach)
        self._falling = self.op("Slice", by_distance.flip(0), *reach)
        self._length = length
        self._skew_end = self.op("Mul", length, self.op("Add", self.op("Mul", length, [2]), [1]))
        self._skew_shape = self.op("Concat", [HEADS], length, [-1], axis=0)

    def linear(self, states: str, linear: nn.Linear) -> str:
        return self.product(states, linear.weight, linear.bias)

    def product(self, states: str, weight: Tensor, bias: Tensor) -> str:
        weights, scale = _quantised(weight.T, 0, _WEIGHT_RANGE)
        operands = (states, weights, scale[0], "", bias)
        return self.op("DynamicQuantizeMatMul", *operands, domain=_RUNTIME)

    def heads(self, states: str, linear: nn.Linear) -> str:
        split = self.op("Reshape", self.linear(states, linear), [-1, HEADS, HEAD_WIDTH])
        return self.op("Transpose", split, perm=[1, 0, 2])

    def similarity(self, rows: str, columns: str) -> str:
        return self.op("FusedMatMul", rows, columns, transB=1, alpha=ATTENTION_SCALE, domain=_RUNTIME)

    def by_distance(self, states: str, projection: nn.Linear, distances: str) -> str:
        table, scale = _quantised(split_heads(projection(self._positions)), -1)
        restored = self.op("Mul", self.op("Cast", table, to=TensorProto.FLOAT), scale)
        return self.similarity(states, self.op("Gather", restored, distances, axis=1))

    def by_position(self, by_distance: str) -> str:
        flat = self.op("Reshape", by_distance, [HEADS, -1])
        shifted = self.op("Slice", flat, self._length, self._skew_end, [1])
        return self.op("Slice", self.op("Reshape", shifted, self._skew_shape), [0], self._length, [2])

    def layer(self, states: str, layer: Layer) -> str:
        if layer.marks.any():
            states = self.op("Add", states, self.op("Gather", layer.marks, "marks"))
        query, key = self.heads(states, layer.query), self.heads(states, layer.key)
        to_position = self.by_position(self.by_distance(query, layer.key, self._falling))
        from_position = self.by_position(self.by_distance(key, layer.query, self._rising))
        scores = self.op("Add", self.similarity(query, key), to_position)
        scores = self.op("Add", scores, self.op("Transpose", from_position, perm=[0, 2, 1]))
        attended = self.op("MatMul", self.op("Softmax", scores), self.heads(states, layer.value))
        attended = self.op("Reshape", self.op("Transpose", attended, perm=[1, 0, 2]), [-1, WIDTH])
        if layer is self._model.layers[-1]:
            states, attended = (self.op("Slice", rows, [0], [1]) for rows in (states, attended))
        return self.feed_forward(self.op("Add", states, self.linear(attended, layer.mix)), layer)

    def feed_forward(self, states: str, layer: Layer) -> str:
        # This norm's gain makes outliers that would take up the int8 range, so it moves into the
        # weights on either side of the quantised values.
        gain, shift, up, down = layer.mix_norm.weight, layer.mix_norm.bias, layer.up, layer.down
        tamed = gain.abs().clamp(min=float(gain.abs().median()))
        mixed = self.op("LayerNormalization", states, gain / tamed, shift / tamed, epsilon=EPSILON)
        raised = self.op("Gelu", self.product(mixed, up.weight * tamed, up.bias), domain=_RUNTIME)
        total = self.op("Add", self.op("Mul", mixed, tamed), self.linear(raised, down))
        norm = layer.down_norm
        return self.op("LayerNormalization", total, norm.weight, norm.bias, epsilon=EPSILON)

    def verdict(self, summary: str, pooler: nn.Linear, verdict: nn.Linear) -> str:
        pooled = self.op("Gelu", self.linear(summary, pooler), domain=_RUNTIME)
        return self.op("Softmax", self.op("Gemm", pooled, verdict.weight, verdict.bias, transB=1))

    def branch(self, states: str, layers: list[Any]) -> onnx.GraphProto:
        """A subgraph that runs the remaining layers, if any, or else passes `states` through."""
        outer = self._nodes, self._constants
        self._nodes, self._constants = [], []
        for layer in layers:
            states = self.layer(states, layer)
        if layers:
            states = self.verdict(states, self._model.pooler, self._model.verdict)
        graph = self.graph([], self.op("Identity", states))
        self._nodes, self._constants = outer
        return graph

    def whole(self) -> onnx.GraphProto:
        layers: list[Any] = list(self._model.layers)
        screen = self._model.screen
        words, scale = _quantised(self._model.words, -1)
        states = self.op("Cast", self.op("Gather", words, "tokens"), to=TensorProto.FLOAT)
        states = self.op("Mul", states, self.op("Gather", scale, "tokens"))
        for layer in layers[:SCREEN_LAYERS]:
            states = self.layer(states, layer)
        strongest = self.op("ReduceMax", self.linear(states, screen.features), axes=[0])
        screened = self.verdict(strongest, screen.pooler, screen.verdict)
        margin = self.op("ReduceMax", self.op("Sub", screened, "enough"), keepdims=0)
        scores = self.op(
            "If",
            self.op("Greater", margin, torch.tensor(0.0)),
            then_branch=self.branch(screened, []),
            else_branch=self.branch(states, layers[SCREEN_LAYERS:]),
        )
        ids = [helper.make_tensor_value_info(n, TensorProto.INT64, ["n"]) for n in ("tokens", "marks")]
        return self.graph([*ids, _floats("enough")], scores)


def to_onnx(model: PairModel) -> bytes:
    """Inputs: `tokens`, `marks`, and `enough`, the screen's scores past which it has the last word."""
    with torch.no_grad():
        graph = _Translator(model).whole()
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    serialised: bytes = helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
    return serialised
