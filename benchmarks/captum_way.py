"""Concept Gradients as the paper computes them: Captum runs the whole model once for each output."""

import numpy as np
import torch
from captum.attr import LayerGradientXActivation

from conceptx_hub.toxicity.networks.architecture import layers
from conceptx_hub.toxicity.networks.models import Networks


def captum_gradients(networks: Networks, ids: torch.Tensor, mask: torch.Tensor) -> np.ndarray:
    """Return the independent Concept Gradients, [batch, concepts]."""

    def verdict(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits = networks.target(input_ids=ids, attention_mask=mask).logits
        return logits[:, 1:] - logits[:, :1]

    def concepts(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return networks.concept(input_ids=ids, attention_mask=mask).logits

    def gradient(forward, model, output: int) -> torch.Tensor:
        method = LayerGradientXActivation(forward, layers(model)[-2], multiply_by_inputs=False)
        return method.attribute(ids, target=output, additional_forward_args=(mask,))[:, 0].detach()

    # Captum needs a graph at the layer, and the weights are frozen. Starting it there is its cheapest case.
    norm = list(layers(networks.target)[-2].parameters())[-1].requires_grad_(True)
    try:
        target = gradient(verdict, networks.target, 0)
        by_concept = [gradient(concepts, networks.concept, at) for at in range(networks.concept.config.num_labels)]
    finally:
        norm.requires_grad_(False)
    return torch.stack([(one * target).sum(-1) / (one * one).sum(-1) for one in by_concept], 1).cpu().numpy()
