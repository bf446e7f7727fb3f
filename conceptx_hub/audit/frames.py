"""An audit's figures as DataFrames."""

from collections.abc import Iterator
from typing import Any

from pandas import DataFrame

from conceptx_hub.audit.content import AuditContent
from conceptx_hub.audit.mistakes import MISTAKE_COLUMNS, as_rows
from conceptx_hub.errors import ConceptXError

_SIDES = {"with_words": "with", "without_words": "without"}
_FIGURES = {"mistakes": "mistakes", "rows": "rows", "value": "rate", "low": "low", "high": "high"}


def _findings(content: AuditContent) -> Iterator[list[Any]]:
    for one in content["sets"]:
        for kind, name in (("false_positive", "false alarm"), ("false_negative", "missed")):
            errors: Any = one["errors"][kind]
            figures = [errors[side][key] for side in _SIDES for key in _FIGURES]
            yield [one["name"], name, errors["raised"], *figures, ", ".join(one["words"])]


def _concepts(content: AuditContent) -> Iterator[list[Any]]:
    for name, condition in content["conditions"].items():
        for concept, measures in condition["concepts"].items():
            for measure, mean in measures.items():
                yield [name, condition["rows"], concept, measure, mean["value"], mean["low"], mean["high"]]


def frame_of(content: AuditContent, table: str) -> DataFrame:
    if table == "findings":
        figures = [f"{figure}_{side}" for side in _SIDES.values() for figure in _FIGURES.values()]
        return DataFrame(_findings(content), columns=["word_set", "mistake", "harmful", *figures, "words"])
    if table == "concepts":
        return DataFrame(
            _concepts(content), columns=["condition", "rows", "concept", "measure", "value", "low", "high"]
        )
    if table != "mistakes":
        raise ConceptXError(f"Unknown table '{table}'. Choose from: findings, mistakes, concepts.")
    if "mistakes" not in content:
        raise ConceptXError("This audit is from a release that did not keep the mistakes. Run it again.")
    return DataFrame(as_rows(content["mistakes"]), columns=list(MISTAKE_COLUMNS))
