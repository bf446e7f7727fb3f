"""Matrix products, which are nearly all of a decoder's work."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def has_fast_bf16(device: torch.device) -> bool:
    """Say whether the device multiplies bf16 in hardware. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


class Projection(nn.Module):
    """A linear layer for inference. On an x86 CPU, oneDNN lays the weight out once instead of at every call."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, device: torch.device) -> None:
        super().__init__()
        self.dtype = weight.dtype
        self.packed = (
            device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and torch.backends.cpu.get_cpu_capability().startswith("AVX")
            and (weight.dtype == torch.float32 or has_fast_bf16(device))
        )
        weight = weight.detach()
        self.register_buffer("weight", torch.ops.mkldnn._reorder_linear_weight(weight, 64) if self.packed else weight)
        self.register_buffer("bias", None if bias is None else bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.dtype)
        if self.packed:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return functional.linear(inputs, self.weight, self.bias)
