"""What was audited, and how: enough to check the report, and to write the commands that follow it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.sources import source_name
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.policy import Policy

SOME_PAIR, SOME_FILE = "PAIR", "TRAINING_FILE"


@dataclass(frozen=True)
class Request:
    """What the user typed. None stands for a default, or for an object that has no name."""

    model: str | None = None
    folder: Path | None = None  # Where that model's pair was found.
    train: str | None = None
    column: str | None = None
    label: str | None = None
    toxic_values: ToxicValues = None
    cutoff: float | None = None
    unrated: ToxicValues = None
    other_rows: bool = False  # `train` holds more than the audited rows, so their number says nothing of it.
    policy: Policy | None = None  # What the model ran under: a file's rules, or a threshold alone.
    example: bool = False  # The rows are the page's example, which no model should learn.


def describe_model(manifest: Manifest, request: Request) -> dict[str, Any]:
    training, shipped = manifest.training, shipped_as(manifest.fingerprint)
    named = source_name(request.model) if request.model else shipped
    fitted = training.get("fitted")
    return {
        "name": training["base"] if fitted else named or f"a pair made from {training.get('base', 'an encoder')}",
        "revision": manifest.storage.get("revision") if fitted else None,
        "toxic_label": training.get("toxic_label"),
        "fingerprint": manifest.fingerprint,
        "flagging_concepts": manifest.flagging_concepts,
        "concept_labels": training.get("concept_labels"),
        "fitted": fitted,
        "cached_as": request.folder.name if fitted and request.folder else None,
    }


def placeholders(options: Mapping[str, str]) -> list[str]:
    """Say what the user must fill in."""
    meanings = {
        SOME_PAIR: "the folder of the model that was audited",
        SOME_FILE: "a file that holds the audited comments and labels",
    }
    if "--policy" in options:
        meanings[options["--policy"]] = "the policy file under which the model was audited"
    return [f"{word} is {meaning}." for word, meaning in meanings.items() if word in options.values()]
