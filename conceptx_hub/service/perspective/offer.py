"""The attributes and languages that the service offers to Perspective's clients, and a result as their scores."""

from dataclasses import dataclass
from typing import NamedTuple

from conceptx_hub.service.perspective.scale import Scale, outputs_of, scale_for
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.routing import Router

UNDETERMINED = "und"  # BCP 47's code for a language that is not known.
_ALIASES = {"TOXICITY_FAST": "TOXICITY", "OBSCENE": "PROFANITY"}
_WARNINGS = ("language", "skipped_abuse")


def unversioned(attribute: str) -> str:
    return attribute.partition("@")[0]


def standing_for(attribute: str) -> str:
    """Return the attribute that a requested name stands for."""
    name = unversioned(attribute).removesuffix("_EXPERIMENTAL")
    return _ALIASES.get(name, name)


class Scored(NamedTuple):
    attributes: dict[str, float]
    language: str
    blocked: bool
    warnings: list[str]


@dataclass(frozen=True)
class Offer:
    """Each of the router's models has a scale of its own."""

    router: Router
    scale: Scale
    other_scale: Scale
    drops_attributes: bool  # Leave out those that it lacks, whatever the request says.
    keeps_feedback: bool

    @classmethod
    def of(cls, router: Router, scale: Scale, *, drops_attributes: bool, keeps_feedback: bool = False) -> "Offer":
        other_scale = scale_for(router.other.scorer.manifest) if router.other else scale
        return cls(router, scale, other_scale, drops_attributes, keeps_feedback)

    @property
    def attributes(self) -> list[str]:
        return self.scale.attributes

    def reads(self, language: str) -> bool:
        return language.lower().replace("_", "-").split("-")[0] in self.router.languages

    def scored(self, result: ToxicityResult) -> Scored:
        """Clients see only scores, so a term that the policy blocks has to show as the highest TOXICITY."""
        scale = self.scale if self.router.reader_of(result) is self.router.main else self.other_scale
        attributes = scale.scores(outputs_of(result)) | ({"TOXICITY": 1.0} if result.blocked else {})
        warnings = [code for code in result.warnings if code in _WARNINGS]
        return Scored(attributes, result.language or UNDETERMINED, result.blocked, warnings)
