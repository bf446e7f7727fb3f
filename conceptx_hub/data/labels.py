"""Labelled tables as a corpus."""

import logging
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np

from conceptx_hub.data.cells import text_only
from conceptx_hub.data.columns import column_key
from conceptx_hub.data.corpus import Corpus, Origin
from conceptx_hub.data.label_readers import ConceptReader, LabelReader
from conceptx_hub.data.label_rule import LabelRule
from conceptx_hub.data.label_values import ToxicValues, label_or_none, written
from conceptx_hub.data.nested import with_fields
from conceptx_hub.data.sources import open_source
from conceptx_hub.data.tables import Table
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError

_PLAIN_LABEL_COLUMNS = ("toxicity", "toxic", "is_toxic", "label", "labels")
LABEL_COLUMNS = (*_PLAIN_LABEL_COLUMNS, "target", "hate", "class")  # These three often mean something else.
PAPER_CONCEPTS = ("obscene", "threat", "sexual_explicit", "insult", "identity_attack")
_USUAL_NAMES = {"identity_hate": "identity_attack"}  # The first is in Jigsaw's Wikipedia comments.
_NOT_CONCEPTS = {*LABEL_COLUMNS, "severe_toxicity", "severe_toxic", "id", "idx", "index"}
_RESULT_FIELDS = ("probability", "present", "gradient", "contribution")
_ROWS_TO_SAMPLE = 1000


class ColumnChoice(TypedDict, total=False):
    """What a user says of a labelled table.

    `toxic_values`, or else ratings of at least `cutoff`, mean toxic. Rows with an `unrated` value are left out, and
    every other label means harmless.
    """

    column: str | None
    label: str | None
    toxic_values: ToxicValues
    cutoff: float | None
    unrated: ToxicValues


def was_scored(table: Table) -> bool:
    """Tell whether `toxicity` and `toxic` are the results that `conceptx toxicity` added."""
    columns = set(table.columns)
    return {"toxicity", "toxic", "status"} <= columns and not columns.isdisjoint(("top_words", "words"))


def _result_columns(table: Table) -> set[str]:
    """Return the columns that `conceptx toxicity` added and that could pass for labels, with or without its prefix."""
    kinds = {name.removesuffix("_present") for name in table.columns if name.endswith("_present")}
    ours = {f"{kind}_{field}" for kind in kinds for field in _RESULT_FIELDS if f"{kind}_gradient" in table.columns}
    return ours | {name for name in table.columns if name.startswith("conceptx_")}


def _disagreeing(table: Table, best: str, others: list[str]) -> str | None:
    """Return a column that may be the label as well as `best`, and that would give other results."""
    opening = list(islice(table.rows(), _ROWS_TO_SAMPLE)) if others else []
    rivals = [
        other
        for other in others
        if column_key(other) in _PLAIN_LABEL_COLUMNS
        # Scoring tools call their output "toxicity".
        or (column_key(best) == "toxicity" and all(label_or_none(row[other]) is not None for row in opening))
    ]
    for row in table.rows() if rivals else ():
        for other in rivals:
            if str(label_or_none(row[other])) != str(label_or_none(row[best])):
                return other
    return None


def label_column(table: Table, chosen: str | None = None) -> str:
    """Return the column that the user chose, or else the one of a usual name. Two that disagree are a question."""
    usual = LABEL_COLUMNS[2:] if was_scored(table) else LABEL_COLUMNS
    if not chosen and was_scored(table) and not table.find(usual):
        raise table.ask(
            "has a model's scores in 'toxicity' and 'toxic', and no label column of a usual name", "--label"
        )
    found = table.column(chosen, usual, holding="label", option="--label")
    others = [] if chosen else [other for name in usual if (other := table.find([name])) and other != found]
    if rival := _disagreeing(table, found, others):
        raise table.ask(f"has both {found!r} and {rival!r}, which differ; either may be the label", "--label")
    table.note(f"The labels are in the column {found[:80]!r}.")
    return found


def usual_name(concept: str) -> str:
    """Return our name for a concept that some datasets call by another."""
    return _USUAL_NAMES.get(column_key(concept), concept)


def concept_column(table: Table, concept: str) -> str | None:
    """Return the column of a concept's own name, or else one of its other names."""
    usual = usual_name(concept)
    return table.find([concept, usual, *(other for other, ours in _USUAL_NAMES.items() if ours == usual)])


def _guessed_concepts(readers: dict[str, ConceptReader]) -> dict[str, np.ndarray]:
    concepts, keys = {}, set(map(column_key, readers))
    for column, reader in readers.items():
        key = column_key(column)
        name = key if usual_name(key) in keys else usual_name(key)
        if not reader.first_unknown or name in PAPER_CONCEPTS:
            values = reader.values()
            if (values > 0).any() and (values == 0).any():
                concepts[name] = values
    return {name: concepts[name] for name in (*PAPER_CONCEPTS, *concepts) if name in concepts}


def read_corpus(table: Table, *, concepts: Sequence[str] | None = (), **choice: Unpack[ColumnChoice]) -> Corpus:
    """Read texts, toxicity and whichever of `concepts` the table has; None takes every other column of labels."""
    rule = LabelRule.of(choice.get("toxic_values"), choice.get("cutoff"), choice.get("unrated"))
    text_column, plain_columns = table.text_column(choice.get("column")), table.columns
    if table.holds_numbers(text_column):
        raise table.ask(f"has numbers, not text, in its column {text_column[:40]!r}", "--column")
    table = with_fields(table)
    label = label_column(table, choice.get("label"))
    if concepts is None:
        taken = {text_column, label, *_result_columns(table)}
        wanted = {name: name for name in plain_columns if name not in taken and column_key(name) not in _NOT_CONCEPTS}
    else:
        wanted = {name: found for name in concepts if (found := concept_column(table, name))}
    readers = {name: ConceptReader(table, found, rule) for name, found in wanted.items()}
    texts: list[str] = []
    labels: list[str | None] = []
    for row in table.rows():
        texts.append(text_only(row[text_column]))
        has_text = bool(texts[-1].strip())  # A row of totals has no text, and a sum for its label.
        labels.append(sys.intern(written(row[label])) if has_text else None)
        for reader in readers.values():
            reader.add(row[reader.column] if has_text else None)
    toxicity, sentence = LabelReader(table, label, labels).read(rule)
    fractions = _guessed_concepts(readers) if concepts is None else {name: readers[name].values() for name in readers}
    usable = np.isfinite(toxicity)
    if not usable.any():
        raise ConceptXError(f"'{table.name}' has no row with both a text and a label.")
    if not usable.all():
        table.note(
            f"Using {counted(int(usable.sum()))}; left out {counted(int((~usable).sum()))} with no text or no label. "
            f"The first is data row {usable.argmin() + 1}.",
            logging.WARNING,
        )
    origin = Origin({"text": text_column, "label": label}, rule=sentence, labels=np.array(labels, object))
    corpus = Corpus(texts, toxicity, fractions, origin)
    corpus = corpus.leave_out([not text.strip() for text in texts], "no text")
    return corpus.leave_out(np.isnan(corpus.toxicity), "no label")


def load_corpus(
    source: str | Path, split: str, *, concepts: Sequence[str] | None = (), **choice: Unpack[ColumnChoice]
) -> Corpus:
    """Read a labelled file, or one split of a folder or Hub dataset."""
    return read_corpus(open_source(source, split, column=choice.get("column")), concepts=concepts, **choice)
