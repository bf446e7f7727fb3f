"""Write a pair with one more concept, and say whether its verdict leans on that concept."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from conceptx_hub.audit.own_concept.examples import concept_name, read_concept_texts
from conceptx_hub.audit.own_concept.influence import answer, by_gradient, by_removal, findings
from conceptx_hub.audit.own_concept.words import find_meaning, versions_of
from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import ColumnChoice
from conceptx_hub.data.sources import any_table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder, require_new_folder, write_json
from conceptx_hub.installation import require
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.modelling.evaluation.record import record_evaluation, recorded_evaluations
from conceptx_hub.modelling.fitting.lookup import pair_for
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.gradients import sigmoid

if TYPE_CHECKING:
    from datasets import Dataset
    from pandas import DataFrame

REPORT_FILE = "concept.json"
_HARMLESS_ROWS = 20


def add_concept(
    name: str,
    examples: "str | Path | Sequence[str] | DataFrame | Dataset",
    output: str | Path,
    *,
    counter_examples: "str | Path | Sequence[str] | DataFrame | Dataset | None" = None,
    model: str | Path | None = None,
    column: str | None = None,
    label: str | None = None,
    toxic_values: ToxicValues = None,
    cutoff: float | None = None,
    unrated: ToxicValues = None,
    toxic_label: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Write `model` with one more concept into the new folder `output`, and return what `concept.json` holds there.

    `model` may name a plain transformers classifier. `label` names a column of `examples` that marks which are,
    and is read as toxicity labels are.
    """
    require_new_folder(output)
    name = concept_name(name)
    choice = ColumnChoice(column=column, label=label, toxic_values=toxic_values, cutoff=cutoff, unrated=unrated)
    counter = None if counter_examples is None else any_table(counter_examples, "train", column)
    given = read_concept_texts(name, any_table(examples, "train", column), counter, **choice)

    require("torch", "transformers")
    from conceptx_hub.audit.own_concept.fitting import Rows, fit_concept, with_baseline, with_heads
    from conceptx_hub.modelling.fitting.features import read_features
    from conceptx_hub.toxicity.locate import pair_folder
    from conceptx_hub.toxicity.networks.pair import Pair

    shipped = [text for file in ("everyday", "rude", "harmless_swearing") for text in read_sentences(file)]
    folder = pair_for(model, lambda: given.examples + given.counter_examples + shipped, toxic_label, progress=progress)
    pair = Pair.load(folder)
    manifest = pair.manifest
    if name in manifest.concepts:
        raise ConceptXError(f"The model has a concept '{name}' already. Choose another name.")

    rng, meaning = np.random.default_rng(0), find_meaning(name, given, Embedder())
    versions = versions_of(given.examples, set(meaning.words), rng)
    rows = Rows.of(given, meaning, versions)
    features = read_features(pair.networks, rows.texts, manifest, progress=progress)
    fitted = fit_concept(rows, features, rng)

    toxicity, heads = sigmoid(features.verdict), [fitted.head, *fitted.random_heads]
    removal = by_removal(toxicity[[one.row for one in versions]], toxicity[rows.versions], manifest.thresholds[0], rng)
    trial = with_heads(pair, {f"{name} {at}": head for at, head in enumerate(heads)}, fitted.probe)
    gradients = score_texts(trial.scorer(), given.examples).gradients[:, -len(heads) :]
    gradient = by_gradient(gradients, np.array([head.logits(features.pooled).std() for head in heads]))
    report = {"format": "conceptx-concept", "format_version": 1, "concept": name, "answer": answer(removal, gradient)}
    report |= {"examples": len(given.examples), "counter_examples": len(given.counter_examples)}
    report |= {"judged_on_counter_examples": rows.by_the_user, "quality": fitted.quality}
    report |= {"words": meaning.words, "removal": removal, "gradient": gradient}
    report["findings"] = findings(report)

    pair = with_heads(pair, {name: fitted.head}, fitted.probe)
    pair = with_baseline(pair, score_texts(pair.scorer(), meaning.unrelated[:_HARMLESS_ROWS]))
    # A reason that blamed a concept on which the verdict does not lean would be wrong.
    idle = [name] * (report["answer"] != "raises" or not fitted.quality["trusted"])
    pair = replace(pair, manifest=replace(pair.manifest, unnamed_concepts=manifest.unnamed_concepts + idle))
    with atomic_folder(output) as draft:
        pair.save(draft)
        write_json(draft / REPORT_FILE, report)
        for title, figures in recorded_evaluations(pair_folder(folder)).items():
            record_evaluation(draft, title, figures)
    return report
