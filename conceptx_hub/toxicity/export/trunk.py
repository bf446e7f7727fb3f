"""Write the trunk as an ONNX graph, node by node, with ONNX Runtime's fused operators.

Activations are [batch * tokens, width] throughout, except inside attention.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper
from torch import nn

from conceptx_hub.toxicity.architecture import Classifier, layers
from conceptx_hub.toxicity.export.quantize import Channels, quantize

RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention", "SkipLayerNormalization"}
# GELU's outputs are barely negative, so most of the 256 levels go above zero.
_ZERO_POINTS = {True: 128, False: 32}


class _Trunk:
    def __init__(self, model: Classifier, channels: Mapping[nn.Module, Channels] | None) -> None:
        self.model, self.channels = model, channels
        self.width = model.config.hidden_size
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value.detach() if isinstance(value, nn.Parameter) else value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"trunk_constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def many(self, operator: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"trunk_{len(self.nodes)}_{at}" for at in range(outputs)]
        domain = RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, list(map(self._name, inputs)), names, domain=domain, **attributes))
        return names

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(operator, 1, *inputs, **attributes)[0]

    def linear(self, rows: str, parts: Sequence[nn.Linear], *, centre: bool = True) -> tuple[str, np.ndarray]:
        """Multiply by some layers side by side. The bias is returned, for the next operator to add for free."""
        weight = np.concatenate([part.weight.detach().numpy() for part in parts]).T
        bias = np.concatenate([part.bias.detach().numpy() for part in parts])
        if self.channels is None:
            return self.op("MatMul", rows, weight), bias
        layer, zero = quantize(weight, bias, self.channels[parts[0]], centre=centre), _ZERO_POINTS[centre]
        rows = self.op("Mul", rows if layer.shift is None else self.op("Sub", rows, layer.shift), layer.gain)
        above = self.op("Mul", self.op("ReduceMax", rows, [1]), 1 / (255 - zero))
        below = self.op("Mul", self.op("ReduceMin", rows, [1]), -1 / zero)
        step = self.op("Max", above, below, 1e-12)
        levels = self.op("QuantizeLinear", self.op("Div", rows, step), 1.0, np.uint8(zero))
        product = self.op("MatMulIntegerToFloat", levels, layer.weights, 1.0, layer.scales, np.uint8(zero))
        return self.op("Mul", product, step), layer.bias

    def embed(self) -> str:
        embeddings, config = self.model.base_model.embeddings, self.model.config
        table = embeddings.word_embeddings.weight.detach().numpy()
        words = self.op("Gather", table if self.channels is None else table.astype(np.float16), "input_ids")
        first_position = -1 if config.model_type == "bert" else config.pad_token_id
        positions = self.op("Add", self.op("CumSum", "attention_mask", 1), first_position)
        places = (embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]).detach().numpy()
        summed = self.op("Add", self.op("Cast", words, to=TensorProto.FLOAT), self.op("Gather", places, positions))
        norm = embeddings.LayerNorm
        return self.op("LayerNormalization", summed, norm.weight, norm.bias, epsilon=norm.eps)

    def add_and_norm(self, update: tuple[str, np.ndarray], rows: str, norm: nn.LayerNorm) -> str:
        return self.op("SkipLayerNormalization", update[0], rows, norm.weight, norm.bias, update[1], epsilon=norm.eps)

    def layer(self, layer: Any, rows: str, shape: str, mask: str) -> str:
        attention = layer.attention.self
        projected, bias = self.linear(rows, [attention.query, attention.key, attention.value])
        parts = [self.op("Reshape", part, shape) for part in self.many("Split", 3, projected, axis=1, num_outputs=3)]
        context = self.op("MultiHeadAttention", *parts, bias, mask, num_heads=self.model.config.num_attention_heads)
        merged = self.linear(self.op("Reshape", context, [-1, self.width]), [layer.attention.output.dense])
        rows = self.add_and_norm(merged, rows, layer.attention.output.LayerNorm)
        expanded = self.op("BiasGelu", *self.linear(rows, [layer.intermediate.dense]))
        return self.add_and_norm(
            self.linear(expanded, [layer.output.dense], centre=False), rows, layer.output.LayerNorm
        )


def trunk_graph(model: Classifier, channels: Mapping[nn.Module, Channels] | None) -> GraphProto:
    """Return the graph from `input_ids` and `attention_mask` to `hidden`: int8 given `channels`, or else fp32."""
    trunk = _Trunk(model, channels)
    embedded = trunk.embed()
    shape, mask = trunk.op("Shape", embedded), trunk.op("Cast", "attention_mask", to=TensorProto.INT32)
    rows = trunk.op("Reshape", embedded, [-1, trunk.width])
    for layer in layers(model)[:-1]:
        rows = trunk.layer(layer, rows, shape, mask)
    trunk.nodes.append(helper.make_node("Reshape", [rows, shape], ["hidden"]))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    return helper.make_graph(trunk.nodes, "conceptx", inputs, [], trunk.constants)
