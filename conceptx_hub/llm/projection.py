"""Matrix products, which are nearly all of a decoder's work."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from conceptx_hub.devices import has_fast_bf16


def _pack(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, 64)


def _packed_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


@cache
def can_pack(dtype: torch.dtype) -> bool:
    """Try torch's private oneDNN operators once. A release that drops or changes them gets the public product."""
    if not torch.backends.mkldnn.is_available() or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    if dtype != torch.float32 and not has_fast_bf16(torch.device("cpu")):
        return False
    inputs, weight, bias = (torch.arange(size, dtype=dtype, device="cpu") for size in (6, 12, 4))
    inputs, weight = inputs.view(2, 3), weight.view(4, 3)
    try:
        return torch.equal(_packed_linear(inputs, _pack(weight), bias), functional.linear(inputs, weight, bias))
    except (AttributeError, RuntimeError, TypeError):
        return False


class Projection(nn.Module):
    """A linear layer for inference. On an x86 CPU, oneDNN lays the weight out once instead of at every call."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, device: torch.device) -> None:
        super().__init__()
        self.dtype = weight.dtype
        self.packed = device.type == "cpu" and can_pack(weight.dtype)
        self.register_buffer("weight", _pack(weight.detach()) if self.packed else weight.detach())
        self.register_buffer("bias", None if bias is None else bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        return (_packed_linear if self.packed else functional.linear)(inputs.to(self.dtype), self.weight, self.bias)
