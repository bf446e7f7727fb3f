"""LongRoPE, as in Phi: one position past the short context changes the rotation of every position in a pass.

Dynamic scaling also depends on the length, but only beyond the context, where nothing is run.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


def short_context(config: Any) -> int | None:
    """Return the length beyond which a model's rotations change, if there is one."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    # Some models have a set of parameters for each kind of layer.
    for one in (rope, *rope.values()):
        if isinstance(one, dict) and one.get("rope_type") == "longrope":
            return one["original_max_position_embeddings"]
    return None


@contextmanager
def rotating_for(network: Any, length: int) -> Iterator[None]:
    """Rotate any part of a row as one pass over all `length` tokens would, by adding the last position to it."""

    def lengthened(positions: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.pad(positions, (0, 1), value=length - 1)

    def add_last(_: Any, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        if "position_ids" in named:
            return args, named | {"position_ids": lengthened(named["position_ids"])}
        return (args[0], lengthened(args[1]), *args[2:]), named

    def drop_last(_: Any, __: Any, rotations: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        return tuple(part[..., :-1, :] for part in rotations)

    with ExitStack() as hooks:
        if length > (short_context(network.config) or length):
            for name, module in network.named_modules():
                if name.endswith("rotary_emb"):
                    hooks.enter_context(module.register_forward_pre_hook(add_last, with_kwargs=True))
                    hooks.enter_context(module.register_forward_hook(drop_last))
        yield
