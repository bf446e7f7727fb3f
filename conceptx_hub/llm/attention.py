"""Attention over the keys and values of one batch. Reading them from memory is its cost, so they are kept small."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from conceptx_hub.llm.llama import Attend, Llama

# Attention reads whole blocks of positions, so that a row's sums do not depend on its neighbours' lengths.
BLOCK = 16


def whole_blocks(length: int) -> int:
    return -(-length // BLOCK) * BLOCK


class Cache:
    """Keys and values: the first `shared` positions once for all rows, and the rest [rows, kv_heads, positions, width].

    Keys stay in fp32, because attention scores are large numbers whose small differences matter.
    """

    def __init__(self, model: Llama, rows: int, shared: int, longest: int) -> None:
        shape = (len(model.blocks), rows, model.kv_heads, whole_blocks(longest - shared), model.width)
        self.shared, self.rows, self.scale = shared, rows, model.width**-0.5
        self.keys = model.embedding.new_zeros(shape, dtype=torch.float32)
        self.values = model.embedding.new_zeros(shape)
        self.common: list[Tensor] = []  # For each layer, [2, kv_heads, shared, width].

    def reader_of_prompts(self, nodes: Tensor, rows: Tensor, positions: Tensor) -> Attend:
        """Attend within a prefix tree. `nodes` [rows, length] spells the prompts; the others say where each node is."""

        def attend(layer: int, queries: Tensor, keys_values: Tensor) -> Tensor:
            keys, values = spread = keys_values[nodes].permute(2, 0, 3, 1, 4)
            self.common.append(spread[:, 0, :, : self.shared].clone(memory_format=torch.contiguous_format))
            own = min(nodes.shape[1] - self.shared, self.keys.shape[3])
            self.keys[layer, :, :, :own] = keys[:, :, self.shared : self.shared + own]
            self.values[layer, :, :, :own] = values[:, :, self.shared : self.shared + own]
            queries = queries[nodes].transpose(1, 2)
            mixed = scaled_dot_product_attention(queries, keys, values, is_causal=True, enable_gqa=True)
            return mixed[rows, :, positions].flatten(1)

        return attend

    def reader_of_step(self, positions: Tensor) -> Attend:
        """Attend from one new token in each row."""
        rows, places = torch.arange(self.rows, device=positions.device), positions - self.shared
        length = whole_blocks(int(places.max()) + 1)
        mask = torch.where(torch.arange(length, device=places.device) > places[:, None, None, None], -torch.inf, 0.0)

        def attend(layer: int, queries: Tensor, keys_values: Tensor) -> Tensor:
            keys, values = self.keys[layer, : self.rows, :, :length], self.values[layer, : self.rows, :, :length]
            keys[rows, :, places] = keys_values[:, 0]
            values[rows, :, places] = keys_values[:, 1].to(values.dtype)
            common_keys, common_values = self.common[layer]
            # Heads that share keys act as one head with several queries, which reads the cache once.
            queries = (queries * self.scale).unflatten(1, (keys.shape[1], -1))  # [rows, kv_heads, group, width]
            scores = [torch.einsum("rhgw,hpw->rhgp", queries, common_keys), (queries @ keys.mT).add_(mask)]
            on_common, on_own = torch.cat(scores, dim=-1).softmax(dim=-1).split([self.shared, length], dim=-1)
            mixed = torch.einsum("rhgp,hpw->rhgw", on_common, common_values) + on_own.to(values.dtype) @ values
            return mixed.flatten(1)

        return attend

    def keep(self, going: list[int]) -> list[int]:
        """Move the last live rows into the slots of finished ones, and return the slot that each row came from."""
        slots = list(range(len(going)))
        for gap, source in zip(sorted(set(slots) - set(going)), reversed(going), strict=False):
            self.keys[:, gap], self.values[:, gap] = self.keys[:, source], self.values[:, source]
            slots[gap] = source
        self.rows = len(slots)
        return slots
