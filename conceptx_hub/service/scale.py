"""Turn our probabilities into Perspective's attributes, on a scale that its clients' fixed cut-offs suit.

An attribute's score is the chance that at least half of Civil Comments' raters, from whom Perspective learned, would
object, taking "yes" and "no" as equally likely beforehand.
"""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.preparation import english_only

logger = logging.getLogger(__name__)

FORMAT = StoredFormat("conceptx-perspective-scale", 1)
SHIPPED = Path(__file__).parent / "perspective" / "scale.json"
SHIPPED_FOR = {"small": SHIPPED, "multilingual": SHIPPED.with_name("scale_multilingual.json")}
# A model that learned from an earlier shipped one has that one's outputs, and so keeps its scale.
_EARLIER = SHIPPED.with_name("earlier_scales")
_EARLIER_FOR = {
    "6cc1e563afa96e6a": _EARLIER / "6cc1e563afa96e6a.json",  # small
    "8cef1c4d9090b096": _EARLIER / "6cc1e563afa96e6a.json",  # The starter, which had small's.
    "5d1291f7faa0c5cb": _EARLIER / "5d1291f7faa0c5cb.json",  # multilingual
}
SEVERE = "SEVERE_TOXICITY"
# The output of ours that each attribute follows. SEVERE_TOXICITY has none of its own, and is fitted on all of them.
SOURCES = {
    "TOXICITY": "toxicity",
    "IDENTITY_ATTACK": "identity_attack",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
    "SEXUALLY_EXPLICIT": "sexual_explicit",
}


def outputs_of(result: ToxicityResult) -> dict[str, float]:
    return {name: concept.probability for name, concept in result.concepts.items()} | {"toxicity": result.toxicity}


@dataclass(frozen=True)
class Curve:
    """A logistic function of our outputs' log-odds. No weight is negative, so it never falls as an output rises."""

    bias: FiniteFloat
    weights: dict[str, Annotated[FiniteFloat, Field(ge=0)]]

    def __call__(self, outputs: Mapping[str, float]) -> float:
        total = self.bias + log_odds(np.array([outputs[name] for name in self.weights])) @ list(self.weights.values())
        return float(sigmoid(total))


@dataclass(frozen=True)
class Scale:
    curves: dict[str, Curve]
    fingerprint: str  # Of the model that the curves were fitted for.
    fitted_on: dict[str, Any]

    @property
    def attributes(self) -> list[str]:
        return list(self.curves)

    def scores(self, outputs: Mapping[str, float]) -> dict[str, float]:
        scores = {attribute: curve(outputs) for attribute, curve in self.curves.items()}
        if SEVERE in scores:
            scores[SEVERE] *= scores["TOXICITY"]  # Its curve is the chance that a toxic comment is severe.
        return scores

    def suits(self, manifest: Manifest) -> bool:
        """Say whether a model has every output that the curves read."""
        return all(set(curve.weights) <= {"toxicity", *manifest.concepts} for curve in self.curves.values())

    def save(self, path: Path) -> None:
        FORMAT.write(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Scale":
        try:
            scale = TypeAdapter(cls).validate_python(FORMAT.read(path))
        except ValidationError as error:
            fault = error.errors()[0]
            raise ConceptXError(f"In the scale '{path}', {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
        if "TOXICITY" not in scale.curves:
            raise ConceptXError(f"The scale '{path}' has no curve for TOXICITY.")
        return scale

    @classmethod
    def unscaled(cls, manifest: Manifest) -> "Scale":
        """Return a model's own probabilities, for the attributes that it has an output for."""
        outputs = {"toxicity", *manifest.concepts}
        curves = {attribute: Curve(0, {source: 1}) for attribute, source in SOURCES.items() if source in outputs}
        return cls(curves, manifest.fingerprint, {})


def shipped_scale(manifest: Manifest) -> Scale:
    """Return a shipped scale if it means anything for this model, and otherwise the model's own probabilities."""
    nearest = SHIPPED_FOR["small" if english_only(manifest) else "multilingual"]
    scale = Scale.load(_EARLIER_FOR.get(manifest.before_learning.fingerprint, nearest))
    return scale if manifest.rater_shares and scale.suits(manifest) else Scale.unscaled(manifest)


def scale_for(manifest: Manifest, path: Path | None = None) -> Scale:
    """Return the scale in `path`, or else the shipped one, and say what differs."""
    scale = Scale.load(path) if path else shipped_scale(manifest)
    if not scale.suits(manifest):
        raise ConceptXError(f"The scale '{path}' reads concepts that this model does not have. Fit one for this model.")
    if not (path or scale.fitted_on):
        logger.warning(
            "Warning: this model's outputs are not those that the Perspective scale was fitted on. Perspective's "
            "clients get its own probabilities, for %s only. Check their cut-offs, or give a --scale.",
            ", ".join(scale.attributes),
        )
    elif scale.fingerprint not in (manifest.fingerprint, manifest.before_learning.fingerprint):
        logger.warning(
            "Warning: the Perspective scale was fitted for another model, so for this one it is approximate, "
            "SEVERE_TOXICITY most of all. --scale takes one fitted for it."
        )
    return scale
