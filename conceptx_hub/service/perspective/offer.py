"""The attributes and languages that the service offers to Perspective's clients, and a result as their scores."""

from dataclasses import dataclass
from typing import NamedTuple

from conceptx_hub.service.metrics import UNDETERMINED, Decision
from conceptx_hub.service.perspective.scale import Scale, outputs_of
from conceptx_hub.service.served import ServedModel
from conceptx_hub.toxicity.results import ToxicityResult

_ALIASES = {"TOXICITY_FAST": "TOXICITY", "OBSCENE": "PROFANITY"}


def unversioned(attribute: str) -> str:
    return attribute.partition("@")[0]


def standing_for(attribute: str) -> str:
    """Return the attribute that a requested name stands for."""
    name = unversioned(attribute).removesuffix("_EXPERIMENTAL")
    return _ALIASES.get(name, name)


class Scored(NamedTuple):
    attributes: dict[str, float]
    decision: Decision
    warnings: list[str]

    @classmethod
    def on(cls, scale: Scale, result: ToxicityResult) -> "Scored":
        """Clients see only scores, so a term that the policy blocks has to show as the highest TOXICITY."""
        attributes = scale.scores(outputs_of(result)) | ({"TOXICITY": 1.0} if result.blocked else {})
        return cls(attributes, Decision.of(result), result.warnings)


@dataclass(frozen=True)
class Offer:
    model: ServedModel
    scale: Scale
    drops_attributes: bool  # Leave out those that it lacks, whatever the request says.
    keeps_feedback: bool

    @property
    def attributes(self) -> list[str]:
        return self.scale.attributes

    def reads(self, language: str) -> bool:
        return language.lower().replace("_", "-").split("-")[0] in (*self.model.manifest.languages, UNDETERMINED)
