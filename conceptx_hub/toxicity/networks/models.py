"""A pair's two networks and its tokenizer, in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from numpy.typing import ArrayLike
from tokenizers import Regex, Tokenizer, normalizers
from torch import Tensor
from transformers import PreTrainedTokenizerFast

from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.networks.architecture import Classifier, new_concept_model, output_layer, top_parameters
from conceptx_hub.toxicity.networks.target import Target

_TYPOGRAPHIC = {"\u2018\u2019\u02bc": "'", "\u201c\u201d": '"', "\u2010\u2011": "-"}


def uncut_copy(tokenizer: Any) -> Tokenizer:
    """Return a copy that neither truncates nor pads. A tokenizer keeps those settings from its last call."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    backend.encode_special_tokens = tokenizer.backend_tokenizer.encode_special_tokens  # JSON does not carry it.
    return backend


def scoring_tokenizer(base: Any, *, plain_letters: bool = False, read_as: Mapping[str, str] | None = None) -> Any:
    """Return a tokenizer for which invisible differences change no score, and `</s>` in a text is only text.

    The rules live in the tokenizer, so that they travel with published models and ONNX exports. `plain_letters`
    adds the part of undisguising that ordinary text meets: accents, and typographic quotes and hyphens. `read_as`
    gives words for symbols that the vocabulary lacks.
    """
    backend = uncut_copy(base)
    steps = [
        normalizers.NFC(),
        normalizers.Replace(Regex("[\u200b\u2060\ufeff\u00ad\r]"), ""),
        normalizers.Replace(Regex("[\u00a0\u202f]"), " "),
        *(normalizers.Replace(symbol, f" {words} ") for symbol, words in (read_as or {}).items()),
        normalizers.Strip(),
    ]
    if plain_letters:
        unaccented = [normalizers.NFD(), normalizers.Replace(Regex(r"(?<=[A-Za-z])\p{Mn}+"), ""), normalizers.NFC()]
        steps += unaccented + [normalizers.Replace(Regex(f"[{marks}]"), plain) for marks, plain in _TYPOGRAPHIC.items()]
    backend.normalizer = normalizers.Sequence([*steps, *([backend.normalizer] if backend.normalizer else [])])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        split_special_tokens=True,
        model_max_length=base.model_max_length,
        model_input_names=["input_ids", "attention_mask"],
        **base.special_tokens_map,
    )


@dataclass(frozen=True)
class Networks:
    """`target` and `concept` are ordinary transformers classifiers that share every weight of the trunk."""

    target: Classifier
    concept: Classifier
    tokenizer: Any
    toxic_label: int
    added_concepts: int = 0

    @classmethod
    def build(cls, target: Target, concepts: Sequence[str], added_concepts: int = 0) -> "Networks":
        """Return the target with a concept model that is yet to be trained or loaded."""
        model = target.merged()
        concept = new_concept_model(model, concepts).requires_grad_(False)
        return cls(model, concept, target.tokenizer(), target.toxic_label, added_concepts)

    def with_concept_head(self, concepts: Sequence[str], weights: ArrayLike, biases: ArrayLike) -> "Networks":
        """Return the networks with another output layer for the concepts, rounded to its stored precision."""
        networks = replace(self, concept=new_concept_model(self.concept, concepts).requires_grad_(False))
        head = dict(zip(self._head_keys(), (weights, biases), strict=True))
        networks.set_concept_top({key: torch.as_tensor(values).half() for key, values in head.items()})
        return networks

    def concept_top(self) -> dict[str, Tensor]:
        """Return the concept model's last layer and head."""
        return {name: weight.data for name, weight in top_parameters(self.concept).items()}

    def concept_head(self) -> dict[str, Tensor] | None:
        """Return the concept model's output layer if that is all that it has of its own, as after joint training."""
        top, theirs = self.concept_top(), top_parameters(self.target)
        head = {key: top.pop(key) for key in self._head_keys()}
        # The concept model's top may have been stored in half precision.
        return head if all(weight.half().equal(theirs[key].half()) for key, weight in top.items()) else None

    def _head_keys(self) -> tuple[str, str]:
        name, _ = output_layer(self.concept)
        return f"{name}.weight", f"{name}.bias"

    def set_concept_top(self, weights: Mapping[str, Tensor]) -> None:
        """Set the whole top, or the output layer alone."""
        top, head = self.concept_top(), set(self._head_keys())
        if set(weights) not in (head, set(top)) or any(weights[key].shape != top[key].shape for key in weights):
            raise ConceptXError("The concept model's weights do not fit its target and list of concepts.")
        for key, weight in weights.items():
            top[key].copy_(weight)
