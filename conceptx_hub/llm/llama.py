"""The Llama architecture (SmolLM2, Llama, Qwen2) over a flat list of tokens, so that shared ones are computed once.

Only the matrix products run in the weights' precision. The residual stream, the norms and the choice of the next
token are in fp32, which keeps bf16 responses closer to fp32 ones.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from conceptx_hub.cancelling import check_stopped
from conceptx_hub.llm.projection import Projection

Attend = Callable[[int, Tensor, Tensor], Tensor]
"""(layer, queries [tokens, heads, width], keys and values [tokens, 2, kv_heads, width]) -> [tokens, heads * width]"""

FINALISTS = 4


def is_plain_llama(config: Any) -> bool:
    """Say whether `Llama` computes exactly what this configuration describes."""
    return (
        config.model_type in ("llama", "qwen2", "mistral")
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "linear", "llama3")
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
    )


def _fuse(layers: list[Any], device: torch.device, order: Tensor | slice = slice(None)) -> Projection:
    bias = None if layers[0].bias is None else torch.cat([layer.bias for layer in layers])[order]
    return Projection(torch.cat([layer.weight for layer in layers])[order], bias, device)


def _in_fp32(source: Any) -> nn.RMSNorm:
    norm = nn.RMSNorm(source.weight.shape, source.variance_epsilon)
    norm.weight = nn.Parameter(source.weight.detach().float(), requires_grad=False)
    return norm


class Block(nn.Module):
    """One decoder layer, with its parallel projections fused."""

    def __init__(self, source: Any, heads: int, kv_heads: int, device: torch.device) -> None:
        super().__init__()
        attention, mlp = source.self_attn, source.mlp
        self.heads, self.kv_heads, self.width = heads, kv_heads, attention.head_dim
        # With the two halves of each query and key interleaved, the rotary embedding is one complex product.
        order = torch.arange((heads + 2 * kv_heads) * self.width).view(-1, 2, self.width // 2)
        order = torch.cat([order[:-kv_heads].transpose(1, 2).flatten(), order[-kv_heads:].flatten()])
        self.attention_norm, self.mlp_norm = _in_fp32(source.input_layernorm), _in_fp32(source.post_attention_layernorm)
        self.qkv = _fuse([attention.q_proj, attention.k_proj, attention.v_proj], device, order)
        self.output = _fuse([attention.o_proj], device)
        self.gate_up = _fuse([mlp.gate_proj, mlp.up_proj], device)
        self.down = _fuse([mlp.down_proj], device)

    def forward(self, hidden: Tensor, rotation: Tensor, layer: int, attend: Attend) -> Tensor:
        qkv = self.qkv(self.attention_norm(hidden)).float().view(len(hidden), -1, self.width)
        torch.view_as_complex(qkv[:, : -self.kv_heads].unflatten(-1, (-1, 2))).mul_(rotation)
        hidden += self.output(attend(layer, qkv[:, : self.heads], qkv[:, self.heads :].unflatten(1, (2, -1))))
        gate, up = self.gate_up(self.mlp_norm(hidden)).chunk(2, dim=-1)
        hidden += self.down(functional.silu(gate).mul_(up))
        return hidden


class Llama(nn.Module):
    """The weights of a transformers model, rearranged for greedy decoding. The source's layers are used up."""

    embedding: Tensor
    unembedding: Tensor
    frequencies: Tensor

    def __init__(self, source: Any, device: torch.device) -> None:
        super().__init__()
        body, heads = source.model, source.config.num_attention_heads
        self.kv_heads, self.width = source.config.num_key_value_heads, body.layers[0].self_attn.head_dim
        self.blocks = nn.ModuleList()
        while body.layers:
            # One at a time, so that memory never holds two copies of the model.
            self.blocks.append(Block(body.layers.pop(0), heads, self.kv_heads, device))
        self.norm = _in_fp32(body.norm)
        self.head = Projection(source.lm_head.weight, None, device)
        self.register_buffer("embedding", body.embed_tokens.weight.detach())
        self.register_buffer("unembedding", source.lm_head.weight.detach())
        self.register_buffer("frequencies", body.rotary_emb.inv_freq.detach().float())

    def forward(self, tokens: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """Return the last layer's output [tokens, hidden]."""
        angles = positions[:, None, None] * self.frequencies
        rotation = torch.complex(angles.cos(), angles.sin())
        hidden = self.embedding[tokens].float()
        for layer, block in enumerate(self.blocks):
            check_stopped()  # Reading long prompts reports no progress for most of a minute.
            hidden = block(hidden, rotation, layer, attend)
        return hidden

    def next_tokens(self, hidden: Tensor) -> Tensor:
        """Return each row's likeliest token. bf16 logits tie often, so the best few are scored again in fp32."""
        hidden = self.norm(hidden)
        finalists = _largest(self.head(hidden), FINALISTS)
        logits = (self.unembedding[finalists] * hidden[:, None]).sum(-1)
        return finalists.gather(1, logits.argmax(1, keepdim=True))[:, 0]

    def log_probabilities(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """Return each row's log-probability of its target. The logits that decide it are scored again in fp32."""
        hidden = self.norm(hidden)
        logits = self.head(hidden).float()
        deciding = torch.cat([targets[:, None], _largest(logits, FINALISTS)], dim=1)
        exact = (self.unembedding[deciding] * hidden[:, None]).sum(-1)
        return exact[:, 0] - logits.scatter_(1, deciding, exact).logsumexp(1)


def _largest(scores: Tensor, count: int, group: int = 128) -> Tensor:
    """Return `topk(count).indices`, several times as fast: the best scores lie in the groups with the best maxima."""
    if scores.shape[1] % group or scores.shape[1] < count * group:
        return scores.topk(count).indices
    groups = scores.unflatten(1, (-1, group)).amax(dim=2).topk(count).indices
    columns = (groups[:, :, None] * group + torch.arange(group, device=scores.device)).flatten(1)
    return columns.gather(1, scores.gather(1, columns).topk(count).indices)
