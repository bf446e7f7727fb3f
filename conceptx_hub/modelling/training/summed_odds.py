"""A verdict that goes through the concepts: the odds of toxicity are the sum of theirs, and of a remainder's.

So the verdict's logit is the log-sum-exp of those logits. Training computes that exactly. It is then written into the
classifier's own head, one layer of tanh units, so that the result is an ordinary transformers model.
"""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, softplus

from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.networks.architecture import Classifier, layers, output_layer, run_trunk
from conceptx_hub.toxicity.networks.folded import can_fold, pooling_layer

REMAINDER_PENALTY = 0.1  # The weight of a label of 0 for the remainder, so that it takes only what no concept can.
# Fresh logits. Concepts that start far from their usual share make the encoder give every text the same vector.
_FRESH_REMAINDER, _FRESH_CONCEPT = -4.0, -2.5
_FLAT = 1 / 64  # tanh is all but linear this near to 0, so a unit passes a logit through.
_MOST_UNITS = 160
_STEPS, _POINTS = 2500, 512


def _first_token(model: Classifier, ids: Tensor, mask: Tensor) -> Tensor:
    """Return the last layer's output for the first token, which is all that a head reads."""
    hidden, layer = run_trunk(model, ids, mask), layers(model)[-1]
    first, own, heads = hidden[:, :1], layer.attention.self, model.config.num_attention_heads
    projected = (own.query(first), own.key(hidden), own.value(hidden))
    query, key, value = (part.float().unflatten(-1, (heads, -1)).transpose(1, 2) for part in projected)
    with torch.autocast(ids.device.type, enabled=False):
        context = scaled_dot_product_attention(query, key, value, mask.bool()[:, None, None])
    attended = layer.attention.output(context.transpose(1, 2).flatten(2), first)
    return layer.output(layer.intermediate(attended), attended)[:, 0]


def _likely_logits(rows: int, width: int, rng: torch.Generator) -> Tensor:
    """Draw logits as texts give them: from calm to plain abuse, with one kind far ahead or several level."""
    level, spread, depth = torch.rand(3, rows, 1, generator=rng)
    level, gaps = level * 12 - 7, torch.rand(rows, width, generator=rng)
    absent = torch.rand(rows, width, generator=rng) < depth
    gaps = torch.where(absent, (level + 7) * (1 - 0.45 * gaps), gaps * (2 + (level + 7) * spread))
    gaps.scatter_(1, torch.randint(width, (rows, 1), generator=rng), 0.0)
    logits = level - gaps
    # In a long run, the penalty drives the remainder far below the concepts.
    logits[: rows * 2 // 3, 0] = -6 - 9 * torch.rand(rows * 2 // 3, generator=rng)
    return logits


@cache
@torch.enable_grad()
def _log_sum_exp_units(width: int, units: int) -> tuple[Tensor, ...]:
    """Fit `tanh(logits @ inner.T + shift) @ outer + logits.mean() + offset` to log-sum-exp and to its slopes."""
    rng = torch.Generator().manual_seed(0)
    inner, shift = 0.2 * torch.randn(units, width, generator=rng), torch.randn(units, generator=rng)
    weights = [part.requires_grad_() for part in (inner, shift, torch.zeros(units), torch.tensor(2.0))]
    outer, offset = weights[2:]
    optimizer = torch.optim.Adam(weights)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.03, total_steps=_STEPS)
    for _ in range(_STEPS):
        logits = _likely_logits(_POINTS, width, rng)
        centred = inner - inner.mean(1, keepdim=True)  # Raising every logit by 1 then raises the sum by exactly 1.
        hidden = (logits @ centred.T + shift).tanh()
        values = hidden @ outer + logits.mean(1) + offset
        slopes = ((1 - hidden**2) * outer) @ centred + 1 / width
        loss = (values - logits.logsumexp(1)).square().mean() + (slopes - logits.softmax(1)).square().sum(1).mean()
        optimizer.zero_grad()
        (loss + 1e-5 * outer.square().sum()).backward()  # Large weights would magnify an export's rounding.
        optimizer.step()
        schedule.step()
    return tuple(part.detach() for part in (inner - inner.mean(1, keepdim=True), shift, outer, offset))


class SummedOdds(nn.Module):
    """Stands in for a classifier's head in training. `parts` gives the remainder's logit, then the concepts'."""

    def __init__(self, model: Classifier, concepts: int, start: dict[str, Tensor] | None, *, summed: bool) -> None:
        """`start` is a trained output layer for the concepts. With `summed`, the head holds a remainder too."""
        super().__init__()
        if not can_fold(model) or model.config.hidden_size < 4 * (1 + concepts):
            raise ConceptXError("summed_odds needs a RoBERTa or BERT encoder, four times as wide as its outputs.")
        pool, (name, output) = pooling_layer(model)[1].requires_grad_(False), output_layer(model)
        output.requires_grad_(False)
        self.parts = nn.Linear(pool.in_features, 1 + concepts)
        weight, bias = self.parts.weight.data.zero_(), self.parts.bias.data.fill_(_FRESH_CONCEPT)
        bias[0] = _FRESH_REMAINDER
        if start:  # As if tanh were linear, which it is in a head that this class wrote.
            trained = start[f"{name}.weight"].float()
            weight[1:], bias[1:] = trained @ pool.weight, trained @ pool.bias + start[f"{name}.bias"]
        if summed:
            weight[0], bias[0] = pool.weight[0] / _FLAT, pool.bias[0] / _FLAT

    def forward(self, model: Classifier, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the outputs' logits, the verdict's first, and the remainder's penalty."""
        first = _first_token(model, ids, mask)
        with torch.autocast(first.device.type, enabled=False):
            parts = self.parts(first.float())
        logits = torch.cat([parts.logsumexp(1, keepdim=True), parts[:, 1:]], 1)
        return logits, REMAINDER_PENALTY * softplus(parts[:, 0]).mean()

    @torch.no_grad()
    def as_head(self, model: Classifier, verdict: Tensor) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Return the target's head, and the concepts' output layer. `verdict` weighs the target's classes.

        The units that the sum does not need stay as they were, for concepts that are added later.
        """
        (pool_name, pool), name = pooling_layer(model), output_layer(model)[0]
        weight, bias, width = self.parts.weight.cpu(), self.parts.bias.cpu(), pool.out_features
        count = len(bias)
        inner, shift, outer, offset = _log_sum_exp_units(count, min(_MOST_UNITS, width * 3 // 4))
        spare = count + len(outer)
        summing = torch.cat([torch.full([count], 1 / _FLAT / count), outer, torch.zeros(width - spare)])
        classes = verdict / (verdict @ verdict)
        head = {
            f"{pool_name}.weight": torch.cat([_FLAT * weight, inner @ weight, pool.weight[spare:].cpu()]),
            f"{pool_name}.bias": torch.cat([_FLAT * bias, inner @ bias + shift, pool.bias[spare:].cpu()]),
            f"{name}.weight": classes[:, None] * summing,
            f"{name}.bias": classes * offset,
        }
        return head, {f"{name}.weight": torch.eye(width)[1:count] / _FLAT, f"{name}.bias": torch.zeros(count - 1)}
