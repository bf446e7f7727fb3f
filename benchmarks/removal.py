"""Choose the default rule for `remove` on the validation rows of unseen places, and measure it on their test rows.

python -m benchmarks.removal DATA_FOLDER multilingual --record
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.answers import OurModel
from benchmarks.platforms import Platforms, load_platforms
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import PAIR_OF, Manifest
from conceptx_hub.toxicity.rules import actions
from conceptx_hub.toxicity.scoring.preparation import english_only

_PRECISION = 0.95
# For no other kind, nor for toxicity itself, do raters agree that often at any threshold.
_KINDS = ["identity_attack"]

Scored = dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]  # Probabilities, flags and people's labels.


def _scored(model: OurModel, places: Platforms) -> Scored:
    answers = {name: (model(texts.tolist()), toxic) for name, (texts, toxic) in places.items()}
    return {
        name: (np.column_stack([found.toxicity, found.probabilities]), found.flagged, toxic)
        for name, (found, toxic) in answers.items()
    }


def _removed(places: Scored, manifest: Manifest) -> dict[str, np.ndarray]:
    """Return people's labels of the removed rows, in each place and in all. Warnings would spare a few more."""
    labels = {
        name: toxic[actions(outputs, manifest, toxic=flags, warned=False, doubted=False) == "remove"]
        for name, (outputs, flags, toxic) in places.items()
    }
    return labels | {"all": np.concatenate(list(labels.values()))}


def chosen_rule(places: Scored, manifest: Manifest) -> Manifest:
    """Return the manifest with the lowest threshold at which even the interval's low end is precise enough, if any."""
    for hundredths in range(60, 100):
        tried = replace(manifest, remove_threshold=hundredths / 100, removing_concepts=_KINDS)
        if (rate(_removed(places, tried)["all"])["low"] or 0) >= _PRECISION:
            return tried
    return replace(manifest, remove_threshold=None, removing_concepts=[])


def _report(split: str, places: Scored, manifest: Manifest) -> dict[str, Any]:
    removed = _removed(places, manifest)
    right, toxic = removed.pop("all"), sum(labels.sum() for _, _, labels in places.values())
    by_place = ", ".join(f"{name} {labels.sum()}/{len(labels)}" for name, labels in removed.items())
    print(f"{split}: {len(right)} removed, {with_interval(rate(right), '.1%')} of them toxic ({by_place}).")
    print(f"  That is {right.sum() / toxic:.1%} of the toxic rows.", flush=True)
    return {"removed": len(right), "toxic": rate(right), "of_the_toxic": float(right.sum() / toxic)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model")
    parser.add_argument("--record", action="store_true", help="Write the rule and its figures into the model's folder.")
    options = parser.parse_args()
    folder, model = locate(options.model), OurModel(options.model, int8=True)
    manifest = Manifest.load(folder)
    foreign = not english_only(manifest)
    validation = _scored(model, load_platforms(options.data, "validation", foreign=foreign))
    rule = chosen_rule(validation, manifest)
    print(f"remove_threshold: {rule.remove_threshold}")
    if options.record:
        for one in {folder, PAIR_OF.get(folder, folder)}:
            own = Manifest.load(one)
            replace(own, remove_threshold=rule.remove_threshold, removing_concepts=rule.removing_concepts).save(one)
    if rule.remove_threshold:
        _report("Validation", validation, rule)
        figures = _report("Test", _scored(model, load_platforms(options.data, "test", foreign=foreign)), rule)
        if options.record:
            record_evaluation(folder, "removal", {"removal": figures})


if __name__ == "__main__":
    main()
