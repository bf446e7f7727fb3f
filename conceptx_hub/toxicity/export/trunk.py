"""Write the trunk as an ONNX graph, node by node.

Activations are packed, [real tokens, width], so padding costs nothing outside attention. The runtime's fused
SkipLayerNormalization, BiasGelu and MultiHeadAttention are slower on a CPU than the standard operators used here.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper
from torch import nn

from conceptx_hub.toxicity.export.quantize import Channels, quantize, quantize_smoothed
from conceptx_hub.toxicity.networks.architecture import Classifier, layers

RUNTIME_DOMAIN = "com.microsoft"
_INT8_PRODUCT = "MatMulIntegerToFloat"
_CENTRED_ZERO = np.uint8(128)
_GELU_ZERO = np.uint8(32)  # GELU's outputs are barely negative, so most of the 256 levels go above zero.


def _side_by_side(parts: Sequence[nn.Linear]) -> tuple[np.ndarray, np.ndarray]:
    weight = np.concatenate([part.weight.detach().numpy() for part in parts]).T
    return weight, np.concatenate([part.bias.detach().numpy() for part in parts])


class _Trunk:
    def __init__(self, model: Classifier, channels: Mapping[nn.Module, Channels] | None) -> None:
        self.model, self.channels = model, channels
        self.width = model.config.hidden_size
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

        flat, shape = self.op("Reshape", "attention_mask", [-1]), self.op("Shape", "attention_mask")
        self.real_tokens = self.op("Reshape", self.op("NonZero", flat), [-1])
        # Each [batch, tokens] place's packed row. Padding repeats its text's last token, and attention masks it.
        self.places = self.op("Reshape", self.op("Sub", self.op("CumSum", flat, 0), 1), shape)
        visible = self.op("Cast", self.op("Unsqueeze", "attention_mask", [1, 2]), to=TensorProto.BOOL)
        each_query = self.op("Concat", self.op("Shape", "attention_mask", start=1), [1], axis=0)
        self.attention_bias = self.op("Expand", self.op("Where", visible, 0.0, -1e9), each_query)

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value.detach() if isinstance(value, nn.Parameter) else value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"trunk_constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        name, domain = f"trunk_{len(self.nodes)}", RUNTIME_DOMAIN if operator == _INT8_PRODUCT else ""
        names = list(map(self._name, inputs))
        self.nodes.append(helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def pack(self, padded: str) -> str:
        return self.op("Gather", self.op("Reshape", padded, [-1, self.width]), self.real_tokens)

    def linear_after_norm(self, rows: str, *parts: nn.Linear) -> str:
        """Multiply by some layers side by side, with a fixed scale for each input channel."""
        if self.channels is None:
            return self.op("Gemm", rows, *_side_by_side(parts))
        channels = self.channels[parts[0]]
        gain, layer = quantize_smoothed(*_side_by_side(parts), channels)
        levels = self.op(
            "QuantizeLinear", self.op("Mul", self.op("Sub", rows, channels.mean), gain), 1.0, _CENTRED_ZERO
        )
        return self.op(_INT8_PRODUCT, levels, layer.weights, 1.0, layer.scales, _CENTRED_ZERO, "", layer.bias)

    def linear_by_token(self, rows: str, linear: nn.Linear, zero: np.uint8) -> str:
        """Multiply by a layer, with a scale for each token that clips nothing."""
        if self.channels is None:
            return self.op("Gemm", rows, *_side_by_side([linear]))
        layer = quantize(*_side_by_side([linear]), self.channels[linear].mean)
        above = self.op("Mul", self.op("ReduceMax", rows, [1], keepdims=0), 1 / (255 - int(zero)))
        below = self.op("Mul", self.op("ReduceMin", rows, [1], keepdims=0), -1 / int(zero))
        step = self.op("Max", above, below, 1e-12)
        levels = self.op("QuantizeLinear", rows, step, self.op("Expand", zero, self.op("Shape", step)), axis=0)
        product = self.op(_INT8_PRODUCT, levels, layer.weights, 1.0, layer.scales, zero)
        return self.op("Add", self.op("Mul", product, self.op("Unsqueeze", step, [1])), layer.bias)

    def add_and_norm(self, update: str, rows: str, norm: nn.LayerNorm) -> str:
        return self.op("LayerNormalization", self.op("Add", update, rows), norm.weight, norm.bias, epsilon=norm.eps)

    def embed(self) -> str:
        embeddings, config = self.model.base_model.embeddings, self.model.config
        table = embeddings.word_embeddings.weight.detach().numpy()
        words = self.op("Gather", table if self.channels is None else table.astype(np.float16), "input_ids")
        first_position = -1 if config.model_type == "bert" else config.pad_token_id
        positions = self.op("Add", self.op("CumSum", "attention_mask", 1), first_position)
        by_position = (
            (embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]).detach().numpy()
        )
        words = self.pack(self.op("Cast", words, to=TensorProto.FLOAT))
        return self.add_and_norm(words, self.pack(self.op("Gather", by_position, positions)), embeddings.LayerNorm)

    def attend(self, attention: Any, rows: str) -> str:
        projected = self.linear_after_norm(rows, attention.query, attention.key, attention.value)
        in_threes, first = self.op("Reshape", projected, [-1, self.width]), self.op("Mul", self.places, 3)
        parts = [self.op("Gather", in_threes, self.op("Add", first, part)) for part in range(3)]
        heads = self.model.config.num_attention_heads
        return self.pack(self.op("Attention", *parts, self.attention_bias, q_num_heads=heads, kv_num_heads=heads))

    def layer(self, layer: Any, rows: str) -> str:
        merge = layer.attention.output
        merged = self.linear_by_token(self.attend(layer.attention.self, rows), merge.dense, _CENTRED_ZERO)
        rows = self.add_and_norm(merged, rows, merge.LayerNorm)
        expanded = self.op("Gelu", self.linear_after_norm(rows, layer.intermediate.dense))
        contracted = self.linear_by_token(expanded, layer.output.dense, _GELU_ZERO)
        return self.add_and_norm(contracted, rows, layer.output.LayerNorm)


def trunk_graph(model: Classifier, channels: Mapping[nn.Module, Channels] | None) -> GraphProto:
    """Return the graph from `input_ids` and `attention_mask` to `hidden`: int8 given `channels`, or else fp32."""
    trunk = _Trunk(model, channels)
    rows = trunk.embed()
    for layer in layers(model)[:-1]:
        rows = trunk.layer(layer, rows)
    trunk.nodes.append(helper.make_node("Gather", [rows, trunk.places], ["hidden"]))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    return helper.make_graph(trunk.nodes, "conceptx", inputs, [], trunk.constants)
