"""The last layer and head of a RoBERTa or BERT classifier, forward and backward, for the first token alone.

Only the first token's output reaches the logits, so the key and value weights fold into its one query and no
other token is ever projected. The backward pass is plain tensor operations, so it exports to ONNX.

Shapes: B batch, L tokens, D width, H heads, K outputs.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from conceptx_hub.toxicity.networks.architecture import Classifier, layers, output_layer


def can_fold(model: Classifier) -> bool:
    config = model.config
    return config.model_type in {"roberta", "xlm-roberta", "bert"} and config.hidden_act == "gelu"


def pooling_layer(model: Classifier) -> tuple[str, nn.Linear]:
    """Return the head's first linear layer, whose tanh the output layer reads, with its name."""
    name = "bert.pooler.dense" if model.config.model_type == "bert" else "classifier.dense"
    return name, model.get_submodule(name)


class _Normed(NamedTuple):
    output: Tensor
    unit: Tensor
    gain: Tensor


class _Trace(NamedTuple):
    query: Tensor  # [B, H, D], with the key weights folded in
    affinity: Tensor  # [B, H, L], before the softmax
    attention: Tensor  # [B, H, L]
    attended: _Normed
    expanded: Tensor
    fed: _Normed
    pooled: Tensor


def _norm(norm: nn.LayerNorm, values: Tensor) -> _Normed:
    centred = values - values.mean(-1, keepdim=True)
    scale = torch.rsqrt((centred * centred).mean(-1, keepdim=True) + norm.eps)
    return _Normed(centred * scale * norm.weight + norm.bias, centred * scale, scale * norm.weight)


def _norm_backward(normed: _Normed, gradient: Tensor) -> Tensor:
    unit, scaled = normed.unit[:, None], gradient * normed.gain[:, None]
    return scaled - scaled.mean(-1, keepdim=True) - unit * (scaled * unit).mean(-1, keepdim=True)


def _gelu_slope(x: Tensor) -> Tensor:
    return 0.5 * (1 + torch.erf(x / math.sqrt(2))) + x * torch.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


class FoldedTop(nn.Module):
    """Shares the classifier's own parameters. `mix`, [K, labels], turns its logits into the outputs wanted.

    `classify` stands in for the classifier's output layer.
    """

    mix: Tensor

    def __init__(self, model: Classifier, mix: Tensor, classify: nn.Linear | None = None) -> None:
        super().__init__()
        layer = layers(model)[-1]
        self.heads, self.width = model.config.num_attention_heads, model.config.hidden_size
        self.query, self.key, self.value = (getattr(layer.attention.self, part) for part in ("query", "key", "value"))
        self.merge, self.attention_norm = layer.attention.output.dense, layer.attention.output.LayerNorm
        self.expand, self.contract = layer.intermediate.dense, layer.output.dense
        self.feed_norm = layer.output.LayerNorm
        self.pool = pooling_layer(model)[1]
        self.classify = classify or output_layer(model)[1]
        self.register_buffer("mix", mix.to(model.device))

    def _spread(self, rows: Tensor, linear: nn.Linear) -> Tensor:
        """Pull each head's slice of [N, D] back through its slice of a projection: [N, H, D]."""
        by_head = rows.reshape(-1, self.heads, self.width // self.heads).transpose(0, 1)
        return (by_head @ linear.weight.reshape(self.heads, -1, self.width)).transpose(0, 1)

    def _gather(self, by_head: Tensor, linear: nn.Linear) -> Tensor:
        """Project each head's vector in [N, H, D] with its slice of a projection: [N, D]."""
        weight = linear.weight.reshape(self.heads, -1, self.width).transpose(1, 2)
        return (by_head.transpose(0, 1) @ weight).transpose(0, 1).reshape(-1, self.width)

    def _trace(self, hidden: Tensor, mask: Tensor) -> _Trace:
        first = hidden[:, 0]
        # The key's bias shifts every token's affinity alike, so the softmax drops it.
        query = self._spread(self.query(first) * (self.width // self.heads) ** -0.5, self.key)
        affinity = query @ hidden.transpose(1, 2)
        attention = (affinity + (mask[:, None] - 1) * 1e9).softmax(-1)
        context = self._gather(attention @ hidden, self.value) + self.value.bias
        attended = _norm(self.attention_norm, self.merge(context) + first)
        expanded = self.expand(attended.output)
        fed = _norm(self.feed_norm, self.contract(gelu(expanded)) + attended.output)
        return _Trace(query, affinity, attention, attended, expanded, fed, self.pool(fed.output).tanh())

    def forward(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
        return self.classify(self._trace(hidden, mask.to(hidden.dtype)).pooled) @ self.mix.T

    def explain(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return logits [B, K], their gradients at the first token [B, K, D], and token scores [B, K, L]."""
        mask = mask.to(hidden.dtype)
        trace = self._trace(hidden, mask)
        outputs, heads, width = self.mix.shape[0], self.heads, self.width
        attention = trace.attention[:, None]

        d_pooled = (self.mix @ self.classify.weight) * (1 - trace.pooled * trace.pooled)[:, None]
        d_fed = _norm_backward(trace.fed, d_pooled @ self.pool.weight)
        d_expanded = (d_fed @ self.contract.weight) * _gelu_slope(trace.expanded)[:, None]
        d_attended = _norm_backward(trace.attended, d_fed + d_expanded @ self.expand.weight)
        d_mixture = self._spread(d_attended @ self.merge.weight, self.value).reshape(-1, outputs * heads, width)
        d_attention = (d_mixture @ hidden.transpose(1, 2)).unflatten(1, (outputs, heads))
        d_affinity = attention * (d_attention - (attention * d_attention).sum(-1, keepdim=True))
        d_query = self._gather((d_affinity.flatten(1, 2) @ hidden).reshape(-1, heads, width), self.key)

        as_query = (d_query @ self.query.weight).reshape(-1, outputs, width) * (width // heads) ** -0.5
        as_key = d_affinity[..., 0] @ trace.query
        as_value = (attention[..., :1] * d_mixture.unflatten(1, (outputs, heads))).sum(2)

        # In each head, a token's gradient dotted with its centred activation, from products already at hand.
        share = (mask / mask.sum(-1, keepdim=True))[:, None, None]

        def centred(values: Tensor) -> Tensor:
            return values - (values * share).sum(-1, keepdim=True)

        pushes = attention * centred(d_attention) + d_affinity * centred(trace.affinity[:, None])
        # Heads often cancel on the very word that they look at most, which would leave a filler word on top.
        scores = pushes.relu().sum(2) * attention.mean(2)
        return self.classify(trace.pooled) @ self.mix.T, d_attended + as_query + as_key + as_value, scores
