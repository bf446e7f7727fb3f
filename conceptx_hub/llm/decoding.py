"""Greedy decoding of one batch: a fast way for the Llama family, and transformers' own for every other model."""

from collections import defaultdict
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from conceptx_hub.cancelling import check_stopped
from conceptx_hub.llm.attention import Cache, whole_blocks
from conceptx_hub.llm.llama import Llama
from conceptx_hub.llm.protocol import Report
from conceptx_hub.llm.rope import short_context


def prefix_tree(prompts: list[list[int]]) -> tuple[list[tuple[int, int]], list[list[int]]]:
    """Merge equal beginnings. Return the (row, position) where each node first occurs, and each prompt's nodes."""
    children: dict[tuple[int, int], int] = {}
    origins: list[tuple[int, int]] = []
    paths = []
    for row, prompt in enumerate(prompts):
        node, path = -1, []
        for position, token in enumerate(prompt):
            node = children.setdefault((node, token), len(children))
            if node == len(origins):
                origins.append((row, position))
            path.append(node)
        paths.append(path)
    return origins, paths


class PrefixSharingDecoder:
    """Computes each distinct prefix once, and drops a sequence from the batch as soon as it ends."""

    def __init__(self, network: Any, stops: set[int], device: torch.device) -> None:
        self.stops, self.device = stops, device
        self.model = model = Llama(network, device).to(device)
        self.bytes_per_token = len(model.blocks) * model.kv_heads * model.width * (4 + model.embedding.itemsize)

    @torch.inference_mode()
    def generate(self, prompts: list[list[int]], shared: int, max_new_tokens: int, report: Report) -> list[list[int]]:
        """Return each prompt's new tokens, without the one that ended it. All prompts open with `shared` tokens."""
        cache = Cache(self.model, len(prompts), shared, max(map(len, prompts)) + max_new_tokens)
        tokens = self._read_prompts(prompts, cache)
        positions = torch.tensor([len(prompt) for prompt in prompts], device=self.device)
        replies: list[list[int]] = [[] for _ in prompts]
        live = list(replies)
        for step in range(1, max_new_tokens + 1):
            going = []
            for slot, token in enumerate(tokens.tolist()):
                if token not in self.stops:
                    live[slot].append(token)
                    going.append(slot)
            if not going or step == max_new_tokens:
                break
            if len(going) < len(live):
                slots = cache.keep(going)
                live, tokens, positions = [live[slot] for slot in slots], tokens[slots], positions[slots]
            report(len(prompts) - len(live) + len(live) * step // max_new_tokens)
            tokens = self.model.next_tokens(self.model(tokens, positions, cache.reader_of_step(positions)))
            positions += 1
        return replies

    def _read_prompts(self, prompts: list[list[int]], cache: Cache) -> Tensor:
        """Fill the cache, and return each row's first new token."""
        origins, paths = prefix_tree(prompts)
        length = whole_blocks(max(map(len, prompts)))
        nodes = torch.tensor([path + path[-1:] * (length - len(path)) for path in paths], device=self.device)
        rows, positions = torch.tensor(origins, device=self.device).T
        tokens = torch.tensor([prompts[row][position] for row, position in origins], device=self.device)
        hidden = self.model(tokens, positions, cache.reader_of_prompts(nodes, rows, positions))
        return self.model.next_tokens(hidden[nodes[:, -1]])


class TransformersDecoder:
    """Padded batches through `generate`."""

    def __init__(self, network: Any, stops: set[int], device: torch.device) -> None:
        from transformers import GenerationConfig

        self.network, self.stops, self.device = network.to(device), stops, device
        for layers in (module for module in network.modules() if isinstance(module, torch.nn.ModuleList)):
            for layer in layers:
                layer.register_forward_pre_hook(check_stopped)
        # The model's own settings may ask for sampling or penalties.
        network.generation_config = GenerationConfig(
            do_sample=False,
            eos_token_id=sorted(stops) or None,
            pad_token_id=min(stops, default=0),
            decoder_start_token_id=network.generation_config.decoder_start_token_id,
        )
        config = network.config.get_text_config()
        self.bytes_per_token = 2 * config.num_hidden_layers * config.hidden_size * network.dtype.itemsize

    @torch.inference_mode()
    def generate(self, prompts: list[list[int]], shared: int, max_new_tokens: int, report: Report) -> list[list[int]]:
        """Return each prompt's new tokens, without the one that ended it."""
        # Under LongRoPE the longest row decides for its batch, so rows go together only if they turn long together.
        limit, groups = short_context(self.network.config), defaultdict(list)
        for row, prompt in enumerate(prompts):
            groups[min(max(limit + 1 - len(prompt), 0), max_new_tokens) if limit else 0].append(row)
        replies: dict[int, list[int]] = {}
        for rows in groups.values():
            found = self._generate(
                [prompts[row] for row in rows], max_new_tokens, lambda done: report(len(replies) + done)
            )
            replies.update(zip(rows, found, strict=True))
        return [replies[row] for row in range(len(prompts))]

    def _generate(self, prompts: list[list[int]], max_new_tokens: int, report: Report) -> list[list[int]]:
        continues = not self.network.config.is_encoder_decoder
        side = "left" if continues else "right"
        rows = [torch.tensor(prompt, device=self.device) for prompt in prompts]
        ids = pad_sequence(rows, batch_first=True, padding_side=side)
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True, padding_side=side)
        start = ids.shape[1] if continues else 1

        def watch(so_far: Tensor, scores: Tensor) -> Tensor:
            report(len(prompts) * (so_far.shape[1] - start) // max_new_tokens)
            return scores

        output = self.network.generate(
            ids, attention_mask=mask, max_new_tokens=max_new_tokens, logits_processor=[watch]
        )
        return [list(takewhile(lambda token: token not in self.stops, row)) for row in output[:, start:].tolist()]
