"""DeBERTa's attention for inference. transformers' own projects every position anew for each text, and copies a lot."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class RelativeAttention(nn.Module):
    """Stands in for a layer's `DisentangledSelfAttention`, whose positions share the content's projections."""

    position_keys: Tensor
    position_queries: Tensor

    def __init__(self, original: Any, positions: Tensor) -> None:
        super().__init__()
        self.query, self.key, self.value = original.query_proj, original.key_proj, original.value_proj
        self._heads, self._middle = original.num_attention_heads, len(positions) // 2
        self._scale = (3 * original.attention_head_size) ** -0.5
        self.register_buffer("position_keys", self._split(self.key(positions)).mT * self._scale)
        self.register_buffer("position_queries", self._split(self.query(positions)).mT * self._scale)

    def _split(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(-1, (self._heads, -1)).transpose(-2, -3)

    def forward(self, hidden: Tensor, *_: Any, relative_pos: Tensor, **__: Any) -> tuple[Tensor, None]:
        """Read one text, which has no padding."""
        query, key, value = (self._split(project(hidden[0])) for project in (self.query, self.key, self.value))
        reach = min(len(hidden[0]), self._middle)
        near = slice(self._middle - reach, self._middle + reach)
        ahead, behind = (
            (reach + sign * relative_pos[0]).clamp(0, 2 * reach - 1).expand(self._heads, -1, -1) for sign in (1, -1)
        )
        bias = torch.gather(query @ self.position_keys[..., near], 2, ahead)
        bias += torch.gather(key @ self.position_queries[..., near], 2, behind).mT
        mixed = functional.scaled_dot_product_attention(
            query[None], key[None], value[None], bias[None], scale=self._scale
        )
        return mixed.transpose(1, 2).flatten(2), None


@torch.no_grad()
def with_quick_attention(model: Any) -> Any:
    """Change a DeBERTa classifier, whose weights are final, to read one text at a time."""
    encoder = model.base_model.encoder
    for layer in encoder.layer:
        layer.attention.self = RelativeAttention(layer.attention.self, encoder.get_rel_embedding())
    return model
