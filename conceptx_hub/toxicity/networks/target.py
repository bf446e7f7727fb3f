"""The target classifier as a base model plus what training changed."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, logging

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.toxicity.networks.architecture import Classifier

LABELS = ("non_toxic", "toxic")
_TOXIC_LABELS = ("toxic", "toxicity", "hate", "offensive", "abusive")


@contextmanager
def _no_load_report() -> Iterator[None]:
    """Hide transformers' warning that the head is untrained: the pair supplies it."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def load_classifier(
    name: str, *, revision: str | None = None, new_head: bool = False, layers: int | None = None
) -> Classifier:
    """Load a classifier in fp32, or with `new_head` an encoder, or its lowest `layers`, under an untrained head."""
    labels = {"id2label": dict(enumerate(LABELS)), "label2id": {label: at for at, label in enumerate(LABELS)}}
    with loading(name), _no_load_report():
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name,
            revision=revision,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=new_head,
            **(labels if new_head else {}),
            **({"num_hidden_layers": layers} if layers else {}),
        )
    if layers and any(f".{layers - 1}." in key for key in report["missing_keys"]):
        raise ConceptXError(f"'{name}' has fewer than {layers} layers.")
    if report["missing_keys"] and not new_head:
        raise ConceptXError(f"'{name}' is not a trained classifier: it has no classification head.")
    return model.eval()


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    """Load a model's tokenizer."""
    with loading(name):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


def verdict_weights(config: Any, toxic_label: int) -> Tensor:
    """Return w such that w · logits is the log-odds of "toxic"."""
    one_of_many = config.num_labels > 1 and config.problem_type != "multi_label_classification"
    if one_of_many and config.num_labels > 2:
        raise ConceptXError(f"The classifier picks one of {config.num_labels} classes; it must give a yes or a no.")
    weights = torch.full((config.num_labels,), -1.0 if one_of_many else 0.0)
    weights[toxic_label] = 1.0
    return weights


def digest_weights(weights: dict[str, Tensor]) -> str:
    """Return a SHA-256 of named tensors."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].detach().cpu().contiguous().numpy().data)
    return digest.hexdigest()


def apply_changes(model: Classifier, changes: dict[str, Tensor]) -> Classifier:
    """Merge LoRA factors into a model, and put whole tensors in place of its own."""
    model.requires_grad_(False)
    for name, weight in changes.items():
        if ".lora_A." in name:
            # In double precision, so that every machine rounds to the same merged weights.
            change = changes[name.replace("lora_A", "lora_B")].double() @ weight.double()
            model.get_parameter(name.replace(".lora_A", "")).add_(change.float())
        elif ".lora_B." not in name:
            model.get_parameter(name).copy_(weight)
    return model


@dataclass(frozen=True)
class Target:
    """`base` names a model. `changes` holds LoRA factors, and whole tensors that replace the base's."""

    base: str
    changes: dict[str, Tensor] = field(default_factory=dict)
    new_head: bool = True  # False when `base` is already a trained classifier.
    toxic_label: int = 1
    revision: str | None = None  # The base's commit on the Hub. An adapter fits no other weights.
    layers: int | None = None  # Only so many of the base's are used, the lowest.

    @classmethod
    def from_classifier(cls, name: str, toxic_label: str | None = None) -> "Target":
        """Wrap a trained classifier. `toxic_label` names the class to explain; by default the second of two."""
        with loading(name):
            labels = AutoConfig.from_pretrained(name, trust_remote_code=False).id2label
        by_name = {label.casefold(): at for at, label in labels.items()}
        wanted = toxic_label.casefold() if toxic_label else next(filter(by_name.__contains__, _TOXIC_LABELS), "")
        if wanted not in by_name and (toxic_label or len(labels) > 2):
            raise ConceptXError(f"Name the class to explain with --toxic-label: one of {', '.join(labels.values())}.")
        return cls(name, new_head=False, toxic_label=by_name.get(wanted, len(labels) - 1))

    @property
    def is_adapter(self) -> bool:
        return any(".lora_" in name for name in self.changes)

    @property
    def adapter_rank(self) -> int | None:
        return next((len(weight) for name, weight in self.changes.items() if ".lora_A." in name), None)

    def pinned(self) -> "Target":
        """Return the target with its base's present commit, if the base is on the Hub."""
        if self.revision or Path(self.base).exists():
            return self
        with loading(self.base):
            return replace(self, revision=Path(hf_hub_download(self.base, "config.json")).parent.name)

    def unchanged(self) -> Classifier:
        """Return the base as a classifier."""
        return load_classifier(self.base, revision=self.revision, new_head=self.new_head, layers=self.layers)

    def tokenizer(self) -> Any:
        return load_tokenizer(self.base, self.revision)

    def merged(self) -> Classifier:
        """Return an ordinary transformers classifier with the changes applied."""
        return apply_changes(self.unchanged(), self.changes)

    def updated(self, weights: dict[str, Tensor]) -> "Target":
        """Return the target that these trained weights make. An adapter is rounded to its stored precision."""
        target = replace(self, changes=weights)
        if target.is_adapter:
            return replace(self, changes={name: weight.half() for name, weight in weights.items()})
        return target

    def digest(self) -> str:
        return digest_weights(self.changes) + self.base
