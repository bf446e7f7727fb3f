"""Score a table's cells as a stream, and lay the results out as columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row, cell_text, other_than_text, text_only
from conceptx_hub.data.tables import Table, column_key
from conceptx_hub.data.writers import write_table
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.reasons import what_if_sentences
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.text.limits import MAX_CHARACTERS, chunks, text_problem
from conceptx_hub.toxicity.what_if import with_what_if

_CONCEPT_FIELDS = {"probability": "float64", "present": "bool", "gradient": "float64", "contribution": "float64"}
_NESTED_COLUMNS = ("toxicity", "toxic", "concepts", "words", "status")
_REASON_COLUMNS = ("main_concept", "reason", "warnings")

# A text cell, and its result unless it cannot be scored.
Scored = tuple[Any, ToxicityResult | None]


def cell_problem(cell: Any, limit: int = MAX_CHARACTERS) -> str | None:
    """Say why a cell cannot be scored, if it cannot."""
    other = other_than_text(cell)
    return f"is {other}" if other else text_problem(cell_text(cell), limit)


def status(cell: Any, limit: int = MAX_CHARACTERS) -> str:
    problem = cell_problem(cell, limit)
    return f"not scored: the text {problem}" if problem else "scored"


def score_chunks(
    explainer: ToxicityExplainer,
    cells: Iterable[Any],
    method: str = "independent",
    advance: Callable[[int], object] = lambda _: None,
    *,
    what_if: bool = False,
) -> Iterator[list[Scored]]:
    """Yield every cell in order, about a thousand at a time. Starting after any chunk gives the same later ones."""
    for chunk in chunks(cells, lambda cell: len(text_only(cell))):
        texts = {at: cell_text(cell) for at, cell in enumerate(chunk) if not cell_problem(cell)}
        advance(len(chunk) - len(texts))
        readings = explainer.scorer.read(list(texts.values()), advance)
        found = [explainer.result_of(reading, method) for reading in readings]
        results = dict(zip(texts, with_what_if(found, explainer.explain) if what_if else found, strict=True))
        yield [(cell, results.get(at)) for at, cell in enumerate(chunk)]


def json_record(cell: Any, result: ToxicityResult | None) -> dict[str, Any]:
    """Return the documented keys. A row that was not scored has them empty, and a `status` that says why."""
    if result:
        return result.to_dict()
    scores: dict[str, Any] = {"text": cell_text(cell), "toxicity": None, "toxic": None, "concepts": {}, "words": []}
    return scores | {"status": status(cell), "main_concept": None, "reason": "", "warnings": []}


def flat_columns(concepts: Sequence[str]) -> dict[str, str]:
    """Return the name and Arrow type of each result column of a CSV, TSV or Parquet file."""
    by_concept = {f"{name}_{field}": kind for name in concepts for field, kind in _CONCEPT_FIELDS.items()}
    texts = dict.fromkeys(("top_words", "status", *_REASON_COLUMNS), "string")
    return {"toxicity": "float64", "toxic": "bool", **by_concept, **texts}


def flat_record(cell: Any, result: ToxicityResult | None) -> dict[str, Any]:
    """Return the values of `flat_columns`. A row that was not scored has only a `status`."""
    if result is None:
        return {"status": status(cell)}
    record: dict[str, Any] = {"toxicity": result.toxicity, "toxic": result.toxic}
    for name, score in result.concepts.items():
        record |= {f"{name}_{field}": getattr(score, field) for field in _CONCEPT_FIELDS}
    record |= {
        "top_words": ", ".join(word.text for word in result.top_words()),
        "status": "scored",
        "main_concept": result.main_concept,
        "reason": result.reason,
        "warnings": ", ".join(result.warnings),
    }
    if result.what_if is not None:
        record["what_if"] = " ".join(what_if_sentences(result))
    return record


def flat_results(explainer: ToxicityExplainer, cells: Iterable[Any], method: str = "independent") -> Iterator[Row]:
    """Yield the `flat_record` of each text cell, in order."""
    return (flat_record(*scored) for chunk in score_chunks(explainer, cells, method) for scored in chunk)


def result_names(own_columns: Iterable[str], added: Iterable[str]) -> dict[str, str]:
    """Return what each result column is called beside the user's own. If a name is taken, all get a prefix.

    Moderators' files often have a `reason`, so that and its neighbours are no cause to rename the scores.
    """
    taken, names = {column_key(name) for name in own_columns}, list(added)
    reasons = [name for name in names if name in (*_REASON_COLUMNS, "what_if")]
    renamed: dict[str, str] = {}
    prefix = ""
    for group in ([name for name in names if name not in reasons], reasons):
        while any(column_key(prefix + name) in taken for name in group):
            prefix += "conceptx_"
        renamed |= {name: prefix + name for name in group}
    return renamed


def result_columns(own_columns: Iterable[str], concepts: Sequence[str]) -> dict[str, str]:
    """Return `flat_columns`, in its order, under the names that they have beside the user's own."""
    columns = flat_columns(concepts)
    return {name: columns[plain] for plain, name in result_names(own_columns, columns).items()}


class ScoredFile:
    """An output file: a table's own columns, then the results."""

    def __init__(self, path: Path, table: Table, concepts: Sequence[str], *, what_if: bool = False) -> None:
        self.path, self.table = path, table
        self.nested = path.suffix.lower() == ".jsonl"
        nested = dict.fromkeys((*_NESTED_COLUMNS, *_REASON_COLUMNS))
        self.added: dict[str, Any] = {**(nested if self.nested else flat_columns(concepts))}
        if what_if:
            self.added["what_if"] = None if self.nested else "string"

    def values(self, cell: Any, result: ToxicityResult | None) -> list[Any]:
        """Return what is added to one row."""
        record = json_record(cell, result) | {"status": status(cell)} if self.nested else flat_record(cell, result)
        return [record.get(name) for name in self.added]

    def write(self, rows: Iterable[tuple[Row, list[Any]]]) -> None:
        """Write each row of the table with its `values`."""
        table, names = self.table, result_names(self.table.columns, self.added).values()
        own = {name: table.schema.field(name).type if table.schema else None for name in table.columns}
        joined = (row | dict(zip(names, values, strict=True)) for row, values in rows)
        write_table(self.path, own | dict(zip(names, self.added.values(), strict=True)), joined)


def write_scored(
    path: Path, table: Table, scored: Iterable[tuple[Row, Any, ToxicityResult | None]], concepts: Sequence[str]
) -> None:
    """Write a table whose rows are given with their text cells and results."""
    output = ScoredFile(path, table, concepts)
    output.write((row, output.values(cell, result)) for row, cell, result in scored)
