"""The log-probability of given tokens, and where the model looks while it reads them.

A row is a list of token ids whose last `scored` are the ones in question. Logits are made for those alone, a few
positions at a time, so memory does not grow with tokens times vocabulary.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from conceptx_hub.llm.decoding import prefix_tree
from conceptx_hub.llm.llama import Attend, Llama
from conceptx_hub.llm.rope import rotating_for

POSITIONS = 64
BATCH_TOKENS = 4096

OnTokens = Callable[[int], object]
"""Called with the number of tokens just processed. It may raise to cancel the work."""


def _focus(weights: Tensor, groups: Tensor, count: int) -> Tensor:
    """Sum one layer's attention [heads, positions, keys] into [positions, groups]. Group `count` is left out.

    Squaring favours the few heads that look hard at one place, as copying heads do, over the many that spread out.
    Only the later half of the layers is summed, since the earlier ones look mostly at what is near.
    """
    masses = weights.new_zeros(*weights.shape[:2], count + 1).index_add_(2, groups[: weights.shape[2]], weights)
    return masses[:, :, :count].square().sum(0)


class LlamaReader:
    """Reads many rows as one prefix tree, so that a beginning which they share is computed once."""

    def __init__(self, model: Llama, device: torch.device) -> None:
        self.model, self.device = model, device

    @torch.inference_mode()
    def score(self, rows: list[list[int]], scored: int, on_tokens: OnTokens) -> Tensor:
        """Return log-probabilities [rows, scored]."""
        found = torch.empty(len(rows), scored)
        for batch in _batches(rows):
            found[batch] = self._run([rows[row] for row in batch], scored, on_tokens)
        return found

    @torch.inference_mode()
    def read(self, row: list[int], scored: int, groups: Tensor, count: int, on_tokens: OnTokens) -> tuple[Tensor, ...]:
        """Return log-probabilities [scored], and attention [scored, count] to the group that each token is in."""
        attention, groups = torch.zeros(scored, count, device=self.device), groups.to(self.device)

        def watch(layer: int, queries: Tensor, keys: Tensor) -> None:
            if layer < len(self.model.blocks) // 2:
                return
            places = torch.arange(keys.shape[1], device=self.device)
            for start in range(0, scored, POSITIONS):
                own = places[-scored:][start : start + POSITIONS]
                scores = (queries[:, own] * self.model.width**-0.5) @ keys.mT
                weights = scores.masked_fill_(places > own[:, None], -torch.inf).softmax(-1)
                attention[start : start + POSITIONS] += _focus(weights, groups, count)

        return self._run([row], scored, on_tokens, watch)[0], attention.cpu()

    def _run(self, rows: list[list[int]], scored: int, on_tokens: OnTokens, watch: Any = None) -> Tensor:
        origins, paths = prefix_tree([row[:-1] for row in rows])
        tokens = torch.tensor([rows[row][position] for row, position in origins], device=self.device)
        owners, positions = torch.tensor(origins).T
        added = torch.bincount(owners, minlength=len(rows)).tolist()
        nodes = [torch.tensor(path, device=self.device) for path in paths]
        layers = len(self.model.blocks)
        attend_in_tree = _tree_attention(nodes, added, watch)

        def attend(layer: int, queries: Tensor, keys_values: Tensor) -> Tensor:
            on_tokens(len(tokens) * (layer + 1) // layers - len(tokens) * layer // layers)
            return attend_in_tree(layer, queries, keys_values)

        hidden = self.model(tokens, positions.to(self.device), attend)
        places = torch.cat([path[-scored:] for path in nodes]).split(POSITIONS)
        targets = torch.tensor([row[-scored:] for row in rows], device=self.device).flatten().split(POSITIONS)
        found = [self.model.log_probabilities(hidden[at], wanted) for at, wanted in zip(places, targets, strict=True)]
        return torch.cat(found).view(len(rows), scored).cpu()


def _tree_attention(paths: list[Tensor], added: list[int], watch: Any) -> Attend:
    """Attend along each path from the last `added` nodes, which no earlier path has."""

    def attend(layer: int, all_queries: Tensor, keys_values: Tensor) -> Tensor:
        mixed = []
        for path, new in zip(paths, added, strict=True):
            if not new:
                continue
            copies = all_queries.shape[1] // keys_values.shape[2]
            keys, values = keys_values[path].permute(1, 2, 0, 3).repeat_interleave(copies, dim=1)[:, None]
            # The causal kernel skips half of its square, so it is the cheaper one until half of the path is shared.
            whole = 2 * new > len(path)
            queries = all_queries[path if whole else path[-new:]].transpose(0, 1)[None]
            mask = None if whole else path <= path[-new:, None]
            result = scaled_dot_product_attention(queries, keys, values, attn_mask=mask, is_causal=whole)
            mixed.append(result[0, :, -new:].transpose(0, 1).flatten(1))
            if watch:
                watch(layer, queries[0], keys[0])
        return torch.cat(mixed)

    return attend


def _batches(rows: list[list[int]]) -> Iterator[list[int]]:
    """Group rows that begin alike. Each batch holds a bounded number of tokens beyond its first row."""
    batch: list[int] = []
    size = 0
    for row in sorted(range(len(rows)), key=rows.__getitem__):
        if batch:
            pairs = enumerate(zip(rows[batch[-1]], rows[row], strict=False))
            size += len(rows[row]) - next((at for at, (one, other) in pairs if one != other), len(rows[batch[-1]]))
        if size > BATCH_TOKENS:
            yield batch
            batch, size = [], 0
        batch.append(row)
    yield batch


class TransformersReader:
    """Any causal model, one row at a time through its key-value cache."""

    def __init__(self, network: Any, device: torch.device) -> None:
        self.network, self.device = network, device

    @torch.inference_mode()
    def score(self, rows: list[list[int]], scored: int, on_tokens: OnTokens) -> Tensor:
        """Return log-probabilities [rows, scored]."""
        return torch.stack([torch.cat([found for found, _ in self._run(row, scored, on_tokens)]) for row in rows])

    @torch.inference_mode()
    def read(self, row: list[int], scored: int, groups: Tensor, count: int, on_tokens: OnTokens) -> tuple[Tensor, ...]:
        """Return log-probabilities [scored], and attention [scored, count] to the group that each token is in."""
        found, attention, seen = [], [], len(row) - scored - 1
        for piece, layers in self._run(row, scored, on_tokens, watch=True):
            seen += len(piece)
            total = torch.zeros(len(piece), count)
            for weights in layers[len(layers) // 2 :]:
                # A layer with a sliding window has only the latest keys.
                total += _focus(weights[0].float().cpu(), groups[seen - weights.shape[3] : seen], count)
            found.append(piece)
            attention.append(total)
        return torch.cat(found), torch.cat(attention)

    def _run(
        self, row: list[int], scored: int, on_tokens: OnTokens, *, watch: bool = False
    ) -> Iterator[tuple[Tensor, list[Tensor]]]:
        ids = torch.tensor([row], device=self.device)
        first = len(row) - scored - 1
        usual = self.network.config._attn_implementation  # noqa: SLF001 (transformers has a public setter only)
        with rotating_for(self.network, len(row)):
            cache = self.network.base_model(ids[:, :first], use_cache=True).cache if first else None
        on_tokens(first)
        for start in range(first, len(row) - 1, POSITIONS):
            end = min(start + POSITIONS, len(row) - 1)
            try:
                if watch:
                    self.network.set_attn_implementation("eager")  # The only one that returns its weights.
                with rotating_for(self.network, len(row)):
                    output = self.network(ids[:, start:end], cache=cache, use_cache=True, output_attentions=watch)
            finally:
                if watch:
                    self.network.set_attn_implementation(usual)
            cache = output.cache
            found = output.logits[0].float().log_softmax(-1).gather(1, ids[0, start + 1 : end + 1, None])
            on_tokens(end - start)
            yield found[:, 0].cpu(), [weights for weights in output.attentions or () if weights is not None]
