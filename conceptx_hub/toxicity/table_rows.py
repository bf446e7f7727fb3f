"""A cell of text with its result, as the JSON object or the columns that every entrance gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from conceptx_hub.checks import MAX_CHARACTERS, text_problem
from conceptx_hub.data.cells import Row, cell_text, other_than_text, text_only
from conceptx_hub.data.columns import column_key
from conceptx_hub.data.tables import Table
from conceptx_hub.data.writers import spreadsheet_number, write_table
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.reasons import what_if_sentences
from conceptx_hub.toxicity.results import Action, ToxicityResult
from conceptx_hub.toxicity.scoring.batches import chunks

_CONCEPT_FIELDS = {"probability": "float64", "present": "bool", "gradient": "float64", "contribution": "float64"}
_NESTED_COLUMNS = ("toxicity", "toxic", "concepts", "words", "status")
_REASON_COLUMNS = ("main_concept", "reason", "warnings")
_LAST_COLUMNS = ("language", "action")


@dataclass
class ScoredRow:
    """A cell that has a `problem` never gets a `result`."""

    cell: Any
    problem: str | None
    result: ToxicityResult | None = None

    @classmethod
    def of(cls, cell: Any, limit: int = MAX_CHARACTERS) -> "ScoredRow":
        other = other_than_text(cell)
        return cls(cell, f"is {other}" if other else text_problem(cell_text(cell), limit))

    @property
    def status(self) -> str:
        return f"not scored: the text {self.problem}" if self.problem else "scored"

    @property
    def action(self) -> Action:
        """What could not be scored, such as a text over the limit, goes to a person unless it is blank."""
        if self.result:
            return self.result.action
        return "review" if other_than_text(self.cell) or cell_text(self.cell).strip() else "allow"

    def to_dict(self) -> dict[str, Any]:
        """Return the documented keys. A row that was not scored has them empty, and a `status` that says why."""
        if self.result:
            return self.result.to_dict()
        empty = ToxicityResult(cell_text(self.cell), 0, False, {}, []).to_dict()
        return empty | {"toxicity": None, "toxic": None, "action": self.action, "status": self.status}

    def flat(self) -> dict[str, Any]:
        """Return the values of `flat_columns`. A row that was not scored has only a `status` and an `action`."""
        if not (result := self.result):
            return {"status": self.status, "action": self.action}
        record = {name: getattr(result, name) for name in ("toxicity", "toxic", "main_concept", "reason", "language")}
        for name, score in result.concepts.items():
            record |= {f"{name}_{field}": getattr(score, field) for field in _CONCEPT_FIELDS}
        return record | {
            "top_words": ", ".join(word.text for word in result.top_words()),
            "status": self.status,
            "action": self.action,
            "warnings": ", ".join(result.warnings),
            "what_if": " ".join(what_if_sentences(result)),
        }


def scorable_texts(rows: Iterable[ScoredRow]) -> list[str]:
    return [cell_text(row.cell) for row in rows if not row.problem]


def give_results(rows: Iterable[ScoredRow], results: Iterable[ToxicityResult]) -> None:
    """Hand out the results of `scorable_texts`."""
    for row, result in zip((row for row in rows if not row.problem), results, strict=True):
        row.result = result


def score_cells(
    explainer: ToxicityExplainer,
    cells: Iterable[Any],
    method: str = "independent",
    advance: Callable[[int], object] = lambda _: None,
    *,
    what_if: bool = False,
) -> Iterator[list[ScoredRow]]:
    """Yield every cell in order, about a thousand at a time. Starting after any chunk gives the same later ones."""
    for rows in chunks(map(ScoredRow.of, cells), lambda row: len(text_only(row.cell))):
        texts = scorable_texts(rows)
        advance(len(rows) - len(texts))
        give_results(rows, explainer.explain(texts, method=method, progress=advance, what_if=what_if))
        yield rows


def flat_columns(concepts: Sequence[str]) -> dict[str, str]:
    """Return the name and Arrow type of each result column of a CSV, TSV or Parquet file."""
    by_concept = {f"{name}_{field}": kind for name in concepts for field, kind in _CONCEPT_FIELDS.items()}
    texts = dict.fromkeys(("top_words", "status", *_REASON_COLUMNS, *_LAST_COLUMNS), "string")
    return {"toxicity": "float64", "toxic": "bool", **by_concept, **texts}


def result_names(own_columns: Iterable[str], added: Iterable[str]) -> dict[str, str]:
    """Return what each result column is called beside the user's own. If a name is taken, all get a prefix.

    Moderators' files often have a `reason`, a `language` or an `action`, so those are no cause to rename the scores.
    """
    taken, names = {column_key(name) for name in own_columns}, list(added)
    reasons = [name for name in names if name in (*_REASON_COLUMNS, "what_if")]
    renamed: dict[str, str] = {}
    prefix = ""
    scores = [name for name in names if name not in (*reasons, *_LAST_COLUMNS)]
    for group in (scores, reasons, *([name] for name in names if name in _LAST_COLUMNS)):
        while any(column_key(prefix + name) in taken for name in group):
            prefix += "conceptx_"
        renamed |= {name: prefix + name for name in group}
    return {name: renamed[name] for name in names}


class ScoredFile:
    """An output file: a table's own columns, then the results."""

    def __init__(self, path: Path, table: Table, concepts: Sequence[str], *, what_if: bool = False) -> None:
        self.path, self.table = path, table
        self.nested = path.suffix.lower() == ".jsonl"
        nested = dict.fromkeys((*_NESTED_COLUMNS, *_REASON_COLUMNS, *_LAST_COLUMNS))
        self.added: dict[str, Any] = {**(nested if self.nested else flat_columns(concepts))}
        if what_if:
            self.added["what_if"] = None if self.nested else "string"

    def values(self, row: ScoredRow) -> list[Any]:
        """Return what is added to one row."""
        record = row.to_dict() | {"status": row.status} if self.nested else row.flat()
        return [record.get(name) for name in self.added]

    def write(self, rows: Iterable[tuple[Row, list[Any]]]) -> None:
        """Write each row of the table with its `values`, and the empty rows between them, so that the files line up."""
        table, names = self.table, result_names(self.table.columns, self.added).values()
        own = {name: table.schema.field(name).type if table.schema else None for name in table.columns}
        mark = table.decimal_mark if self.path.suffix.lower() in (".csv", ".tsv") else None
        empty = dict.fromkeys(own), self.values(ScoredRow.of(""))

        def lined_up() -> Iterator[tuple[Row, list[Any]]]:
            for row, gap in zip(rows, chain(table.gaps(), repeat(0)), strict=False):
                yield from repeat(empty, gap)
                yield row

        def shown(values: list[Any]) -> Iterator[Any]:
            record = dict(zip(self.added, values, strict=True))
            for name, value in record.items():
                if mark and isinstance(value, float):
                    verdict = "toxic" if name == "toxicity" else f"{name.removesuffix('_probability')}_present"
                    yield spreadsheet_number(value, mark, reached=record.get(verdict))
                else:
                    yield value

        joined = (row | dict(zip(names, shown(values), strict=True)) for row, values in lined_up())
        separator = ";" if table.separator == ";" or mark == "," else ","
        write_table(self.path, own | dict(zip(names, self.added.values(), strict=True)), joined, separator)
