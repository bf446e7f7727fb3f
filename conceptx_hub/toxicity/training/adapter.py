"""Low-rank adapters (LoRA) for the target's linear layers."""

import torch
from torch import Tensor, nn

from conceptx_hub.toxicity.networks.architecture import Classifier, layers


class _Adapted(nn.Module):
    """W x + B A x. Adding in place, where peft scales and adds copies, matters on a CPU."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.lora_A = nn.Linear(frozen.in_features, rank, bias=False)
        self.lora_B = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.lora_B.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        rows = hidden.flatten(0, -2).to(self.frozen.weight.dtype)
        output = self.frozen(rows).addmm_(self.lora_A(rows), self.lora_B.weight.T.to(rows.dtype))
        return output.unflatten(0, hidden.shape[:-1])


def add_adapters(model: Classifier, rank: int, *, bf16: bool) -> None:
    """Freeze all but the head, and give each linear map in the layers an adapter."""
    model.base_model.requires_grad_(False)
    for layer in layers(model):
        for name, module in list(layer.named_modules()):
            if isinstance(module, nn.Linear):
                # Autocast would convert the frozen weights again at every step.
                layer.set_submodule(name, _Adapted(module.to(torch.bfloat16 if bf16 else torch.float32), rank))
    for module in model.base_model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0  # Dropout is slow on a CPU, and a short low-rank run has little need of it.
