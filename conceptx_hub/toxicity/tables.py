"""Score a table's rows as a stream, and lay the results out as columns."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from conceptx_hub.data.tables import Row, Table, cell_text, column_key
from conceptx_hub.data.writers import write_table
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.texts import chunks, text_problem

logger = logging.getLogger(__name__)

_CONCEPT_FIELDS = {"probability": "float64", "present": "bool", "gradient": "float64", "contribution": "float64"}

# A row, its text, and its result unless the text cannot be scored.
ScoredRow = tuple[Row, str, ToxicityResult | None]


def score_rows(
    explainer: ToxicityExplainer, table: Table, column: str, *, method: str = "independent", progress: bool = False
) -> Iterator[ScoredRow]:
    """Yield every row in order, holding only about a thousand at a time."""
    skipped = 0
    with progress_bar(label="Scoring", total=table.length, show=progress, unit=" rows") as bar:
        for chunk in chunks(((row, cell_text(row[column])) for row in table.rows()), lambda item: len(item[1])):
            readings = iter(
                list(explainer.scorer.read([text for _, text in chunk if not text_problem(text)], bar.update))
            )
            for row, text in chunk:
                if text_problem(text):
                    skipped += 1
                    bar.update()
                    yield row, text, None
                else:
                    yield row, text, explainer.result_of(next(readings), method)
    if skipped:
        logger.warning("%d of %d rows were not scored; each is marked with the reason.", skipped, table.length)


def status(text: str) -> str:
    problem = text_problem(text)
    return f"not scored: the text {problem}" if problem else "scored"


def json_record(text: str, result: ToxicityResult | None) -> dict[str, Any]:
    """Return the documented keys. A row that was not scored has them empty, and a `status` that says why."""
    if result:
        return result.to_dict()
    return {"text": text, "toxicity": None, "toxic": None, "concepts": {}, "words": [], "status": status(text)}


def _flat_columns(concepts: Sequence[str]) -> dict[str, str]:
    by_concept = {f"{name}_{field}": kind for name in concepts for field, kind in _CONCEPT_FIELDS.items()}
    return {"toxicity": "float64", "toxic": "bool", **by_concept, "top_words": "string", "status": "string"}


def _flat_record(text: str, result: ToxicityResult | None) -> dict[str, Any]:
    if result is None:
        return {"status": status(text)}
    record = {"toxicity": result.toxicity, "toxic": result.toxic, "status": status(text)}
    for name, score in result.concepts.items():
        record |= {f"{name}_{field}": getattr(score, field) for field in _CONCEPT_FIELDS}
    return record | {"top_words": ", ".join(word.text for word in result.top_words())}


def write_scored(path: Path, table: Table, scored: Iterable[ScoredRow], concepts: Sequence[str]) -> None:
    """Write the table's own columns, then the results. If a name is taken, every result column gets a prefix."""
    nested = path.suffix.lower() == ".jsonl"
    added = dict.fromkeys(("toxicity", "toxic", "concepts", "words", "status")) if nested else _flat_columns(concepts)
    taken, prefix = {column_key(name) for name in table.columns}, ""
    while any(column_key(prefix + name) in taken for name in added):
        prefix += "conceptx_"

    def joined(row: Row, text: str, result: ToxicityResult | None) -> Row:
        record = json_record(text, result) | {"status": status(text)} if nested else _flat_record(text, result)
        return row | {prefix + name: record.get(name) for name in added}

    own = {name: table.schema.field(name).type if table.schema else None for name in table.columns}
    write_table(path, own | {prefix + name: kind for name, kind in added.items()}, (joined(*one) for one in scored))
