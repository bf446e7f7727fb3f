"""A forum's own rules: thresholds and terms, kept in a file that people edit."""

import hashlib
import json
import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.toxicity.manifest import SHIPPED, SWEARING, Manifest, shipped_as
from conceptx_hub.toxicity.terms import Terms
from conceptx_hub.toxicity.text.markup import SKIPPABLE

logger = logging.getLogger(__name__)

FORMAT = StoredFormat("conceptx-policy", 2)  # Version 2 adds `remove_threshold`.
THRESHOLD_STEPS = 10_000  # The thresholds that we choose have four decimals.


@dataclass(frozen=True)
class Policy:
    """What is left out stays as the model has it."""

    threshold: float | None = None
    concept_thresholds: dict[str, float] = field(default_factory=dict)
    flagging_concepts: list[str] | None = None
    allow: list[str] = field(default_factory=list)
    block: list[str] = field(default_factory=list)
    calibration: dict[str, Any] = field(default_factory=dict)  # How the thresholds were chosen, and for which model.
    swearing: str | None = None  # "allow" passes swearing at nobody; "flag" goes by its toxicity.
    skip: list[str] = field(default_factory=list)  # The parts of a post that do not count against its author.
    remove_threshold: float | None = None  # From this toxicity up, a flagged text needs no review. 1 is never.
    name: str = field(default="unnamed", compare=False)  # Of its file, and so not stored in it.

    def __post_init__(self) -> None:
        if self.threshold is not None:
            _check_threshold("The threshold", self.threshold)
        if self.remove_threshold is not None:
            _check_threshold('"remove_threshold"', self.remove_threshold)
        if self.swearing not in (None, "allow", "flag"):
            raise ConceptXError(f'"swearing" must be "allow" or "flag", not {json.dumps(self.swearing, default=str)}.')
        for key in ("concept_thresholds", "calibration"):
            if not isinstance(getattr(self, key), dict):
                raise ConceptXError(f'"{key}" must hold names and values, between braces.')
        for name, threshold in self.concept_thresholds.items():
            _check_threshold(f"The threshold of '{name}'", threshold)
        lists = {"allow": self.allow, "block": self.block, "skip": self.skip}
        if self.flagging_concepts is not None:
            lists["flagging_concepts"] = self.flagging_concepts
        for key, names in lists.items():
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise ConceptXError(f'"{key}" must be a list of quoted texts, such as ["one", "two"].')
        _check_known("part to skip", self.skip, list(SKIPPABLE))
        Terms(self.allow, self.block)  # Refuses an empty term, or one in both lists.

    @classmethod
    def load(cls, path: str | Path) -> "Policy":
        content = FORMAT.read(path)
        try:
            _check_known("key", content, list(cls().rules))
            return cls(**content, name=Path(path).name)
        except ConceptXError as error:
            raise ConceptXError(f"In the policy '{path}': {error}") from None

    def save(self, path: str | Path) -> None:
        FORMAT.write(path, {key: value for key, value in self.rules.items() if value is not None})

    @property
    def rules(self) -> dict[str, Any]:
        """What its file can hold."""
        return {key: value for key, value in asdict(self).items() if key != "name"}

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.rules, sort_keys=True, default=float).encode()).hexdigest()[:16]

    def accepted(self, mistakes: str, usual: float) -> float:
        """Return the rate of "false_alarms" or "wrong_removals" that it was calibrated for, or else the usual one."""
        rate = self.calibration.get(f"accepted_{mistakes}")
        return rate if isinstance(rate, float) and 0 < rate < 1 else usual

    def suits(self, manifest: Manifest) -> bool:
        """Whether the policy was calibrated on this model or on none, or the model learned under it."""
        if manifest.learned and manifest.training["learned"].get("policy") == self.identity:
            return True
        return self.calibration.get("fingerprint") in (None, manifest.fingerprint)

    @property
    def identity(self) -> list[Any]:
        return [self.calibration.get("fingerprint"), self.threshold]

    def for_another_model(self) -> "Policy":
        """Return the policy without the thresholds that were calibrated for its own model."""
        if not self.calibration:
            return self
        return replace(self, threshold=None, remove_threshold=None, concept_thresholds={}, calibration={})

    def applied_to(self, manifest: Manifest) -> Manifest:
        """Return a model's manifest with this policy's thresholds, flagging concepts and rule for swearing."""
        flagging = manifest.flagging_concepts if self.flagging_concepts is None else self.flagging_concepts
        _check_known("concept", [*self.concept_thresholds, *flagging], manifest.concepts)
        if self.swearing == "allow" and SWEARING not in manifest.concepts:
            raise ConceptXError(f"A policy can allow swearing only for a model with the concept '{SWEARING}'.")
        if not self.suits(manifest):
            logger.warning(
                "Warning: this policy needs calibrating again. It was calibrated on another model (%s), or another "
                "release of it, so its thresholds and false-alarm rate do not hold for this one. "
                "Run `conceptx calibrate` again with the policy as --output, which keeps its terms.",
                self.calibration.get("model", "unnamed"),
            )
        verdict, *own = manifest.thresholds
        by_concept = dict(zip(manifest.concepts, own, strict=True)) | self.concept_thresholds
        thresholds = [verdict if self.threshold is None else self.threshold, *by_concept.values()]
        allows = manifest.allows_swearing if self.swearing is None else self.swearing == "allow"
        return replace(
            manifest,
            thresholds=list(map(float, thresholds)),
            flagging_concepts=flagging,
            allows_swearing=allows,
            remove_threshold=manifest.remove_threshold if self.remove_threshold is None else self.remove_threshold,
            removing_concepts=manifest.removing_concepts if self.remove_threshold is None else [],
        )


def chosen_policy(path: str | Path | None, threshold: float | None) -> Policy | None:
    """Join a policy file and a threshold. A threshold alone is the only rule: nothing else flags, or excuses."""
    if path is None:
        return None if threshold is None else Policy(threshold, flagging_concepts=[], swearing="flag", name="threshold")
    policy = Policy.load(path)
    return policy if threshold is None else replace(policy, threshold=threshold)


def model_for(policy: Policy | None, model: str | Path | None) -> str | None:
    """Return the model that is named, or else the shipped one on which the policy was calibrated, if on any."""
    if model is not None or not (policy and "model" in policy.calibration):
        return model if model is None else str(model)
    # By name too, since the fingerprint may be an earlier release's. A policy can never name a path.
    name = shipped_as(policy.calibration.get("fingerprint")) or str(policy.calibration["model"])
    if name in (one.name for one in SHIPPED if one.is_dir()):
        return name
    raise ConceptXError(
        f"This policy was calibrated on {name[:80]!r}, which is not a model of this installation, and its thresholds "
        "suit no other. Name that model with --model, or run `conceptx calibrate --model multilingual` with it as "
        "--output."
    )


def _check_threshold(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ConceptXError(f"{name} must be a number from 0 to 1, not {json.dumps(value, default=str)}.")


def _check_known(kind: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ConceptXError(f"A policy cannot have the {kind} '{name}'. Choose from: {', '.join(known)}.")
