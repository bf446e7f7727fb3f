"""How well each concept agrees with the data's own labels for it, and which concepts not to trust."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.audit.content import Agreement, AuditContent
from conceptx_hub.audit.groups import cells_of
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_readers import ConceptReader
from conceptx_hub.data.label_rule import LabelRule
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import concept_column
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.evaluation.metrics import correlation, estimate
from conceptx_hub.modelling.fitting.trust import LEAST_CORRELATION, enough_labels
from conceptx_hub.toxicity.corpus_scores import Scores


def with_concept_labels(table: Table, corpus: Corpus, concepts: Sequence[str], unrated: ToxicValues) -> Corpus:
    """Add the labels that the table has for these concepts. The audit can do without a column that is unreadable."""
    named = {name: concept_column(table, name) for name in concepts if name not in corpus.concepts}
    columns = {name: column for name, column in named.items() if column}
    cells, labels = cells_of(table, corpus, list(columns.values())), {}
    for name, column in columns.items():
        reader = ConceptReader(table, column, LabelRule.of(unrated=unrated))
        for cell in cells[column]:
            reader.add(cell)
        try:
            labels[name] = reader.values()
        except ConceptXError:
            problem = "holds more than 0 and 1, fractions, or true and false"
            table.note(f"The column {column!r} is not used as a concept's labels: it {problem}.", logging.WARNING)
    return replace(corpus, concepts=corpus.concepts | labels)


def measure_agreement(corpus: Corpus, scores: Scores) -> dict[str, Agreement]:
    """Judge each concept that has labels. One that was fitted on such labels keeps the fit's held-out figure."""
    fitted = scores.manifest.training.get("fitted", {}).get("concepts", {})
    found: dict[str, Agreement] = {}
    for at, name in enumerate(scores.manifest.concepts, 1):
        if name not in corpus.concepts or fitted.get(name, {}).get("own_labels"):
            continue
        rated = np.isfinite(corpus.concepts[name])
        shares = corpus.concepts[name][rated]
        labels = shares if scores.manifest.rater_shares else np.ceil(shares)  # Such a pair learned "any rater".
        own, verdict = (estimate(correlation(scores.probabilities[rated, one], labels), len(labels)) for one in (at, 0))
        agrees, clearly_not = (own["value"] or 0) >= LEAST_CORRELATION, (own["high"] or 0) < LEAST_CORRELATION
        found[name] = {
            "rows": len(labels),
            "present": int((labels >= 0.5).sum()),
            "correlation": own,
            "verdict_correlation": verdict["value"],
            "too_few": not enough_labels(labels),
            "trusted": agrees if enough_labels(labels) and (agrees or clearly_not) else None,
        }
    return found


def distrusted_concepts(content: AuditContent) -> list[str]:
    """The data's labels decide where they can, and otherwise how well a plain classifier's concept was fitted."""
    fitted = (content.get("model", {}).get("fitted") or {}).get("concepts", {})
    judged = (*fitted.items(), *content.get("agreement", {}).items())
    trust = {name: one["trusted"] for name, one in judged if one["trusted"] is not None}
    return [name for name in content["concepts"] if not trust.get(name, True)]


def shown_concepts(content: AuditContent) -> dict[str, str]:
    """Return each concept's title, with the distrusted ones marked and last."""
    distrusted = distrusted_concepts(content)
    ordered = sorted(content["concepts"], key=distrusted.__contains__)
    return {name: name.replace("_", " ") + " (not trusted)" * (name in distrusted) for name in ordered}
