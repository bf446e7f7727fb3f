"""What was audited, and how: enough to check the report, and to write the command that repairs the model."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.data.label_values import ToxicValues, join_values, split_values
from conceptx_hub.data.sources import source_name
from conceptx_hub.toxicity.manifest import Manifest, shipped_as

_SOME_PAIR, _SOME_FILE = "PAIR", "TRAINING_FILE"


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


def describe_model(manifest: Manifest, request: Request) -> dict[str, Any]:
    training, shipped = manifest.training, shipped_as(manifest.fingerprint)
    named = source_name(request.model) if request.model else "the starter pair" if shipped == "starter" else shipped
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


def repair_options(manifest: Manifest, request: Request) -> dict[str, str]:
    shipped = shipped_as(manifest.fingerprint)
    model = None if manifest.storage.get("layout") == "onnx" else request.model
    options = {
        "--model": None if shipped == "starter" else shipped or model or _SOME_PAIR,
        "--train": request.train or _SOME_FILE,
        "--column": request.column,
        "--label": request.label,
        "--toxic-values": join_values(split_values(request.toxic_values)),
        "--cutoff": None if request.cutoff is None else str(request.cutoff).removesuffix(".0"),
        "--unrated": join_values(split_values(request.unrated)),
    }
    return {option: value for option, value in options.items() if value}


def repair_command(folder: str, options: Mapping[str, str]) -> str:
    folder = f"./{folder}" if folder.startswith("-") else folder
    words = [word for option in options.items() for word in option]
    return shlex.join(["conceptx", "repair", folder, *words, "--output", f"{folder}-repaired"])


def placeholders(options: Mapping[str, str]) -> list[str]:
    """Say what the user must fill in."""
    meanings = {_SOME_PAIR: "the folder of the pair that was audited", _SOME_FILE: "a file of labelled comments"}
    return [f"{word} is {meaning}." for word, meaning in meanings.items() if word in options.values()]
