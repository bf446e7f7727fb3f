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


def add_adapters(model: Classifier, rank: int, *, bf16: bool, frozen_layers: int = 0) -> None:
    """Freeze all but the head, and give each linear map above the lowest `frozen_layers` an adapter."""
    model.base_model.requires_grad_(False)
    if (pooler := getattr(model.base_model, "pooler", None)) is not None:
        pooler.requires_grad_(True)  # BERT's is part of the head, and starts at random if the base lacks it.
    for depth, layer in enumerate(layers(model)):
        for name, module in list(layer.named_modules()):
            if isinstance(module, nn.Linear):
                # Autocast would convert the frozen weights again at every step.
                module.to(torch.bfloat16 if bf16 else torch.float32)
                if depth >= frozen_layers:
                    layer.set_submodule(name, _Adapted(module, rank))
    for module in model.base_model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0  # Dropout is slow on a CPU, and a short low-rank run has little need of it.


def blend(before: dict[str, Tensor], after: dict[str, Tensor], share: float) -> dict[str, Tensor]:
    """Return the weights that go `share` of the way from one model to another.

    Blending each factor would not blend their product, so the two adapters are set side by side, at twice the rank.
    """
    if share == 1:
        return after

    def blended(name: str) -> Tensor:
        if ".lora_A." in name:
            return torch.cat([before[name], after[name]])
        if ".lora_B." in name:
            return torch.cat([(1 - share) * before[name], share * after[name]], 1)
        return before[name].lerp(after[name], share)

    return {name: blended(name) for name in after}
