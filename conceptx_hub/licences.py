"""The licences that a model inherits, by its record of training. `licence_texts/NOTICE` covers the package itself."""

import json
import re
import shutil
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parent
LICENCE_TEXTS = _PACKAGE / "licence_texts"
_OPENRAIL = re.compile(r"open ?rail\+\+", re.IGNORECASE)
_APACHE_ENCODERS = ("all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2")


def _rounds(training: dict[str, Any]) -> list[dict[str, Any]]:
    """`train --start` keeps a pair's record under `earlier`. The other commands keep it in place."""
    return [*training.get("earlier", []), training]


@cache
def _our_data() -> set[str]:
    """Return the hashes of the shipped models' training rows, by which their descendants are known."""
    manifests = (json.loads(path.read_bytes()) for path in _PACKAGE.glob("toxicity/*/conceptx.json"))
    return {manifest["training"]["data"]["sha256"] for manifest in manifests}


def licence_of(training: dict[str, Any]) -> str | None:
    """Return the Hub's id of the licence that a model's data or teachers force on it. MIT and Apache 2.0 force none."""
    data = [one.get("data", {}) for one in _rounds(training)]
    sources = (source for one in data for source in (*one.get("datasets", []), one.get("teacher", {})))
    return "openrail++" if any(_OPENRAIL.search(source.get("licence", "")) for source in sources) else None


def write_licences(training: dict[str, Any], folder: Path) -> None:
    """Write the licences that must travel with a model, and a NOTICE of what each covers. It may need none."""
    notices, encoder = {}, str(training.get("base")).rpartition("/")[2]
    if licence_of(training):
        notices["LICENSE-OPENRAIL"] = (
            "This model learned from data or from a model under Open RAIL++-M. Its limits of use, in Attachment A, "
            "bind whoever uses, shares or hosts this model or one made from it."
        )
    if encoder in _APACHE_ENCODERS:
        notices["LICENSE-APACHE"] = f"The weights and tokenizer are changed from sentence-transformers/{encoder}."
    if any(one.get("data", {}).get("sha256") in _our_data() for one in _rounds(training)):
        notices["LICENSE-MIT"] = "ConceptX Hub's own part of this model, subject to any licence above."
    if not notices or folder.resolve().is_relative_to(_PACKAGE):  # The shipped models share the package's copies.
        return
    for name in notices:
        shutil.copyfile(LICENCE_TEXTS / name, folder / name)
    lines = [f"{name}: {notice}" for name, notice in notices.items()]
    lines.append("conceptx.json records the base model and the data, whose own terms also apply.")
    (folder / "NOTICE").write_text("\n\n".join(lines) + "\n", "utf-8", newline="\n")
