"""Matrix products, which are nearly all of a decoder's work.

On an x86 CPU, torch has private operators that lay a weight out once instead of at every call. Each is tried first, so
a release that drops or changes one gets the public product.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from conceptx_hub.devices import has_fast_bf16

Product = Callable[[Tensor], Tensor]
Packing = Callable[[Tensor, Tensor | None], Product]

_FINEST_FP16_STEP = 2**-24


def _in_half_the_bytes(weight: Tensor, bias: Tensor | None) -> Product:
    """FBGEMM keeps the weight in fp16 and computes in fp32, so it waits half as long for memory."""
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    return lambda inputs: torch.ops.quantized.linear_dynamic_fp16(inputs, packed)


def _in_blocks(weight: Tensor, bias: Tensor | None) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 64)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")


@cache
def works(packing: Packing, dtype: torch.dtype) -> bool:
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    if dtype != torch.float32 and not has_fast_bf16(torch.device("cpu")):
        return False
    inputs, weight, bias = (torch.arange(size, dtype=dtype, device="cpu") for size in (6, 12, 4))
    inputs, weight = inputs.view(2, 3), weight.view(4, 3)
    try:
        return torch.equal(packing(weight, bias)(inputs), functional.linear(inputs, weight, bias))
    except (AttributeError, RuntimeError, TypeError):
        return False


def _packed(weight: Tensor, bias: Tensor | None) -> Product | None:
    # Most models are published in 16 bits, and so lose nothing in fp16. One that would lose is kept as it is.
    halves = weight.dtype == torch.float32 and weight.half().float().sub_(weight).abs_().max() < _FINEST_FP16_STEP
    packings = (_in_half_the_bytes, _in_blocks) if halves else (_in_blocks,)
    return next((packing(weight, bias) for packing in packings if works(packing, weight.dtype)), None)


class Projection(nn.Module):
    """A linear layer for inference."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, device: torch.device) -> None:
        super().__init__()
        weight, bias, self.dtype = weight.detach(), None if bias is None else bias.detach(), weight.dtype
        self.packed = _packed(weight, bias) if device.type == "cpu" else None
        self.register_buffer("weight", None if self.packed else weight)
        self.register_buffer("bias", bias)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.dtype)
        return self.packed(inputs) if self.packed else functional.linear(inputs, self.weight, self.bias)
