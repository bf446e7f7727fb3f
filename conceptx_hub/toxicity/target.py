"""The target classifier as a base model plus what training changed."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.toxicity.architecture import Classifier

LABELS = ("non_toxic", "toxic")


def load_classifier(name: str, *, new_head: bool = False, revision: str | None = None) -> Classifier:
    """Load a classifier in fp32, or with `new_head` an encoder under an untrained two-way head."""
    labels = {"id2label": dict(enumerate(LABELS)), "label2id": {label: at for at, label in enumerate(LABELS)}}
    with loading(name):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name,
            revision=revision,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=new_head,
            **(labels if new_head else {}),
        )
    if report["missing_keys"] and not new_head:
        raise ConceptXError(f"'{name}' is not a trained classifier: it has no classification head.")
    return model.eval()


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    """Load a model's tokenizer."""
    with loading(name):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


def verdict_weights(labels: int, toxic_label: int) -> Tensor:
    """Return w such that w · logits is the log-odds of "toxic"."""
    weights = torch.full((labels,), -1.0 if labels == 2 else 0.0)
    weights[toxic_label] = 1.0
    return weights


def digest_weights(weights: dict[str, Tensor]) -> str:
    """Return a SHA-256 of named tensors."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()


@dataclass(frozen=True)
class Target:
    """`base` names a model. `adapter` holds LoRA factors and whole tensors that replace the base's.

    With `adapter` None, `base` is itself the trained classifier.
    """

    base: str
    adapter: dict[str, Tensor] | None
    toxic_label: int = 1

    def merged(self) -> Classifier:
        """Return an ordinary transformers classifier with the changes applied."""
        model = load_classifier(self.base, new_head=self.adapter is not None).requires_grad_(False)
        adapter = self.adapter or {}
        for name, weight in adapter.items():
            if ".lora_A." in name:
                change = adapter[name.replace("lora_A", "lora_B")].float() @ weight.float()
                model.get_parameter(name.replace(".lora_A", "")).add_(change)
            elif ".lora_B." not in name:
                model.get_parameter(name).copy_(weight)
        return model

    def updated(self, weights: dict[str, Tensor]) -> "Target":
        """Return the target that these trained weights make. Adapters are rounded to their stored precision."""
        low_rank = any(".lora_" in name for name in weights)
        return replace(self, adapter={name: weight.half() if low_rank else weight for name, weight in weights.items()})

    def digest(self) -> str:
        return digest_weights(self.adapter or {}) + self.base
