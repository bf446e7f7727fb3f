"""Write the trunk as an ONNX graph, node by node.

Activations are packed, [real tokens, width], so padding costs nothing outside attention. The runtime's fused
SkipLayerNormalization, BiasGelu and MultiHeadAttention are slower on a CPU than the standard operators used here.
In int8, a linear layer's input is centred by the bias of the step before it, and the layer's own bias undoes that.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from conceptx_hub.modelling.export.quantize import (
    Channels,
    QuantizedLinear,
    coarse,
    product_quantize,
    quantize,
    quantize_rows,
    quantize_smoothed,
)
from conceptx_hub.toxicity.networks.architecture import Classifier, layers

RUNTIME_DOMAIN = "com.microsoft"
_INT8_PRODUCT = "MatMulIntegerToFloat"
_CENTRED_ZERO = np.uint8(128)
_GELU_ZERO = np.uint8(32)  # GELU's outputs are barely negative, so most of the 256 levels go above zero.
_GELU_FLOOR = -0.17
_EXACT_NEURONS = 8
_REPEATS = 8  # For the outputs of norms. Attention's have no huge channels.


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().numpy().astype(float)


def _side_by_side(*parts: nn.Linear) -> tuple[np.ndarray, np.ndarray]:
    weight = np.concatenate([_array(part.weight) for part in parts]).T
    return weight, np.concatenate([_array(part.bias) for part in parts])


class _Trunk:
    def __init__(self, model: Classifier, channels: Mapping[nn.Module, Channels] | None, group: int) -> None:
        self.model, self.channels, self.group = model, channels, group
        self.width, self.heads = model.config.hidden_size, model.config.num_attention_heads
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

        flat, shape = self.op("Reshape", "attention_mask", [-1]), self.op("Shape", "attention_mask")
        self.real_tokens = self.op("Reshape", self.op("NonZero", flat), [-1])
        # Each [batch, tokens] place's packed row. Padding repeats its text's last token, and attention masks it.
        self.places = self.op("Reshape", self.op("Sub", self.op("CumSum", flat, 0), 1), shape)
        visible = self.op("Cast", self.op("Unsqueeze", "attention_mask", [1, 2]), to=TensorProto.BOOL)
        each_query = self.op("Concat", self.op("Shape", "attention_mask", start=1), [1], axis=0)
        self.attention_bias = self.op("Expand", self.op("Where", visible, 0.0, -1e9), each_query)

        # One gather both pads the projections and lays them out by head, [batch, heads, tokens], and one undoes it.
        first = self.op("Unsqueeze", self.op("Mul", self.places, 3 * self.heads), [1])
        self.by_head = [self.op("Add", first, heads) for heads in np.arange(3 * self.heads).reshape(3, -1, 1)]
        in_order = self.op("Range", 0, self.op("Size", self.by_head[0]), 1)
        heads_last = self.op(
            "Transpose", self.op("Reshape", in_order, self.op("Shape", self.by_head[0])), perm=[0, 2, 1]
        )
        self.by_token = self.pack(heads_last, self.heads)

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"trunk_constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        name, domain = f"trunk_{len(self.nodes)}", RUNTIME_DOMAIN if operator == _INT8_PRODUCT else ""
        names = list(map(self._name, inputs))
        self.nodes.append(helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def pack(self, padded: str, *row_shape: int) -> str:
        return self.op("Gather", self.op("Reshape", padded, [-1, *row_shape]), self.real_tokens)

    def centre(self, reader: nn.Linear | None) -> np.ndarray:
        """Return what is taken off a layer's input before it gets there."""
        return self.channels[reader].mean if self.channels and reader else np.zeros(self.width)

    def linear(self, centred: str, reader: nn.Linear, weight: np.ndarray, bias: np.ndarray, repeats: int = 0) -> str:
        """Multiply the input of `reader` by a weight, with a fixed scale for each input channel."""
        if self.channels is None:
            return self.op("Gemm", centred, weight, bias)
        gain, repeated, layer = quantize_smoothed(weight, bias, self.channels[reader], repeats)
        levels = self.op("QuantizeLinear", self.op("Mul", centred, gain), 1.0, _CENTRED_ZERO)
        if repeats:
            levels = self.op("Concat", levels, self.op("Gather", levels, repeated, axis=1), axis=1)
        return self.op(_INT8_PRODUCT, levels, layer.weights, 1.0, layer.scales, _CENTRED_ZERO, "", coarse(layer.bias))

    def linear_after_gelu(self, rows: str, layer: QuantizedLinear) -> str:
        """Multiply by a layer's weight, with a scale for each token that clips nothing. The bias is left to add."""
        above = self.op("Mul", self.op("ReduceMax", rows, [1], keepdims=0), 1 / (255 - int(_GELU_ZERO)))
        step = self.op("Max", above, -_GELU_FLOOR / int(_GELU_ZERO))
        levels = self.op("QuantizeLinear", rows, step, self.op("Expand", _GELU_ZERO, self.op("Shape", step)), axis=0)
        product = self.op(_INT8_PRODUCT, levels, layer.weights, 1.0, layer.scales, _GELU_ZERO)
        return self.op("Mul", product, self.op("Unsqueeze", step, [1]))

    def feed_forward(self, rows: str, expand: nn.Linear, contract: nn.Linear) -> str:
        (up, up_bias), (down, bias) = _side_by_side(expand), _side_by_side(contract)
        if self.channels is None:
            return self.op("Gemm", self.op("Gelu", self.op("Gemm", rows, up, up_bias)), down, bias)
        # A token's largest neuron sets the step for all of its others, so those that reach furthest stay in fp32.
        neurons, centre = self.channels[contract], self.centre(expand)
        exact, rest = np.split(np.argsort(-neurons.reach, kind="stable"), [_EXACT_NEURONS])
        few = self.op("Gelu", self.op("Gemm", rows, up[:, exact], coarse(up_bias + centre @ up)[exact]))
        many = self.op("Gelu", self.linear(rows, expand, up[:, rest], up_bias[rest], _REPEATS))
        layer = quantize(down[rest], bias + centre, neurons.mean[rest])
        from_few = self.op("Gemm", few, down[exact], coarse(layer.bias))
        return self.op("Add", self.linear_after_gelu(many, layer), from_few)

    def add_and_norm(self, update: str, rows: str, norm: nn.LayerNorm, reader: nn.Linear | None) -> str:
        weight, bias = _array(norm.weight), _array(norm.bias) - self.centre(reader)
        return self.op("LayerNormalization", self.op("Add", update, rows), weight, bias, epsilon=norm.eps)

    def look_up(self, table: np.ndarray, rows: str) -> str:
        if self.channels is None:
            return self.op("Gather", table, rows)
        if self.group > 1:
            return self.look_up_in_groups(table, rows)
        levels, scales = quantize_rows(table)
        found = self.op("Cast", self.op("Gather", levels, rows), to=TensorProto.FLOAT)
        return self.op("Mul", found, self.op("Gather", scales, rows))

    def look_up_in_groups(self, table: np.ndarray, rows: str) -> str:
        mean = table.mean(0)
        spread = np.maximum(table.std(0), 1e-6)
        codes, points, scales = product_quantize((table - mean) / spread, self.group)
        chosen = self.op("Gather", points, self.op("Cast", self.op("Gather", codes, rows), to=TensorProto.INT32))
        scale = self.op("Cast", self.op("Gather", scales, rows), to=TensorProto.FLOAT)
        found = self.op("Mul", self.op("Reshape", chosen, [-1, self.width]), scale)
        return self.op("Add", self.op("Mul", found, spread), mean)

    def embed(self, reader: nn.Linear | None) -> str:
        embeddings, config = self.model.base_model.embeddings, self.model.config
        words = self.look_up(_array(embeddings.word_embeddings.weight), self.pack("input_ids"))
        first_position = -1 if config.model_type == "bert" else config.pad_token_id
        positions = self.pack(self.op("Add", self.op("CumSum", "attention_mask", 1), first_position))
        table = _array(embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0])
        # Half precision, since a few huge channels would leave a position's others no levels.
        stored = table if self.channels is None else table.astype(np.float16)
        by_position = self.op("Cast", self.op("Gather", stored, positions), to=TensorProto.FLOAT)
        return self.add_and_norm(words, by_position, embeddings.LayerNorm, reader)

    def attend(self, attention: Any, rows: str) -> str:
        query, merge, head_width = attention.self.query, attention.output.dense, self.width // self.heads
        weight, bias = _side_by_side(query, attention.self.key, attention.self.value)
        bias[-self.width :] -= self.centre(merge)  # Attention averages the values, so this centres its output.
        projected = self.op("Reshape", self.linear(rows, query, weight, bias, _REPEATS), [-1, head_width])
        parts = [self.op("Gather", projected, places) for places in self.by_head]
        mixed = self.op("Reshape", self.op("Attention", *parts, self.attention_bias), [-1, head_width])
        context = self.op("Reshape", self.op("Gather", mixed, self.by_token), [-1, self.width])
        weight, bias = _side_by_side(merge)
        return self.linear(context, merge, weight, bias + self.centre(query))

    def layer(self, layer: Any, rows: str, reader: nn.Linear | None) -> str:
        expand, contract = layer.intermediate.dense, layer.output.dense
        rows = self.add_and_norm(self.attend(layer.attention, rows), rows, layer.attention.output.LayerNorm, expand)
        return self.add_and_norm(self.feed_forward(rows, expand, contract), rows, layer.output.LayerNorm, reader)


def trunk_graph(model: Classifier, channels: Mapping[nn.Module, Channels] | None, group: int = 1) -> GraphProto:
    """Return the graph from `input_ids` and `attention_mask` to `hidden`: int8 given `channels`, or else fp32.

    In int8, a byte of the embeddings stands for `group` numbers.
    """
    trunk, stack = _Trunk(model, channels, group), layers(model)[:-1]
    readers = [*(layer.attention.self.query for layer in stack), None]
    rows = trunk.embed(readers[0])
    for layer, reader in zip(stack, readers[1:], strict=True):
        rows = trunk.layer(layer, rows, reader)
    trunk.nodes.append(helper.make_node("Gather", [rows, trunk.places], ["hidden"]))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    return helper.make_graph(trunk.nodes, "conceptx", inputs, [], trunk.constants)
