"""Go on from a pair that is trained already: keep what it knows, and give it the concepts that it lacks."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.heads import cross_validate
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.architecture import without_output_layer
from conceptx_hub.toxicity.networks.pair import Pair

_HEAD_ROWS = 4000
_ROWS_FOR_A_THRESHOLD = 10


def load_start(folder: Path) -> Pair:
    """Load a pair to go on from, or say why no run can."""
    pair = Pair.load(folder)
    if not pair.source.is_adapter:
        raise ConceptXError(
            "--start takes a pair with an adapter, and this one has none: it holds or names a whole classifier."
        )
    if not pair.networks.concept_head():
        raise ConceptXError(
            "--start takes a pair whose concepts were trained with its verdict, and this one's were trained after it."
        )
    return pair


def check_concepts(pair: Pair, concepts: list[str], recipe: Recipe) -> None:
    """A pair's own concepts come first. A verdict that is trained as their sum can have no others beside them."""
    own = pair.manifest.concepts
    if concepts[: len(own)] != own:
        raise ConceptXError(
            f"The recipe's concepts must begin with those of the pair to start from: {', '.join(own)}. "
            f"They are: {', '.join(concepts)}."
        )
    if recipe.summed_odds and (added := concepts[len(own) - pair.manifest.added_concepts :]):
        raise ConceptXError(f"The pair to start from was not made with '{added[0]}', so set summed_odds = false.")


def earlier_trainings(manifest: Manifest) -> list[dict[str, Any]]:
    """Return the record of each training that a pair has had."""
    own = {key: value for key, value in manifest.training.items() if key != "earlier"}
    return [*manifest.training.get("earlier", []), own]


@torch.no_grad()
def begin_from(pair: Pair, examples: Examples, device: torch.device) -> TrainedTarget:
    """Return what a pair has learned. Each new concept gets an output, fitted to how the pair reads the rows now."""
    known, head = len(pair.manifest.concepts), pair.networks.concept_head()
    if head and known < len(examples.training_set.concepts):
        pooler, batches = without_output_layer(pair.networks.concept.eval().to(device)), examples.sample(_HEAD_ROWS)
        pooled = np.vstack([pooler(*batch.tensors(device)[:2]).logits.cpu().double().numpy() for batch in batches])
        labels = np.vstack([batch.labels[:, 1 + known :] for batch in batches])
        fitted = zip(*(cross_validate(pooled, shares).head for shares in labels.T), strict=True)
        head = {
            name: torch.cat([own.cpu(), torch.tensor(np.array(new), dtype=own.dtype)])
            for (name, own), new in zip(head.items(), fitted, strict=True)
        }
    return TrainedTarget(pair.source, head, (), pair.manifest.summed_odds)


def kept_thresholds(manifest: Manifest, training_set: TrainingSet) -> dict[str, float]:
    """Return the pair's thresholds for the concepts that too few validation rows have to choose anew."""
    marked = (training_set.validation.fractions(manifest.concepts) >= 0.5).sum(0)
    return {
        name: threshold
        for name, threshold, rows in zip(manifest.concepts, manifest.thresholds[1:], marked, strict=True)
        if rows < _ROWS_FOR_A_THRESHOLD
    }
