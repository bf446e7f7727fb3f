"""Which device torch should use, and in what precision."""

import torch


def best_device() -> torch.device:
    """Return an NVIDIA GPU, or else Apple's, or else the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_fast_bf16(device: torch.device) -> bool:
    """Say whether the hardware itself multiplies in bf16. Emulation, as on a T4 or V100, is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # torch has no public way to ask this of a CPU, so a release that drops the private one gets fp32.
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def avoid_cudnn_attention() -> None:
    """In half precision, cuDNN's attention plans each new shape for a long time, and few batches share one."""
    torch.backends.cuda.enable_cudnn_sdp(False)
