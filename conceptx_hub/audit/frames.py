"""An audit's figures as DataFrames."""

from collections.abc import Callable
from typing import Any

from pandas import DataFrame

from conceptx_hub.audit.agreement import distrusted_concepts, shown_concepts
from conceptx_hub.audit.bias import AUC_NAMES
from conceptx_hub.audit.content import AuditContent
from conceptx_hub.audit.mistakes import MISTAKE_COLUMNS, as_rows
from conceptx_hub.errors import ConceptXError

_KINDS = {"false_positive": "false alarm", "false_negative": "missed"}
_SIDES = {"with_words": "with", "without_words": "without"}
_FIGURES = {"mistakes": "mistakes", "rows": "rows", "value": "rate", "low": "low", "high": "high"}
_ESTIMATE = ("value", "low", "high")


def _findings(content: AuditContent) -> DataFrame:
    rows = []
    for one in content["sets"]:
        for kind, name in _KINDS.items():
            errors: Any = one["errors"][kind]
            figures = [errors[side][key] for side in _SIDES for key in _FIGURES]
            rows.append([one["name"], name, errors["raised"], *figures, ", ".join(one["words"])])
    names = [f"{figure}_{side}" for side in _SIDES.values() for figure in _FIGURES.values()]
    return DataFrame(rows, columns=["word_set", "mistake", "harmful", *names, "words"])


def _groups(content: AuditContent) -> DataFrame:
    rows: list[list[Any]] = []
    for one in content["groups"]:
        group = [one["name"], one["column"], one["rows"]]
        for kind, measure in (("false_positive", "false_alarm_rate"), ("false_negative", "miss_rate")):
            errors = one["errors"][kind]
            own = errors["group"]
            counts = [own["mistakes"], own["rows"], errors["background"]["value"], errors["raised"]]
            rows.append([*group, measure, *map(own.get, _ESTIMATE), errors["too_few"], *counts])
        for measure in AUC_NAMES:
            auc = one["aucs"][measure]
            rows.append([*group, measure, *map(auc.get, _ESTIMATE), auc["too_few"], None, None, None, None])
    names = ["group", "column", "rows", "measure", *_ESTIMATE, "too_few", "mistakes", "of", "background", "raised"]
    return DataFrame(rows, columns=names).astype({"mistakes": "Int64", "of": "Int64", "raised": "boolean"})


def _mistakes(content: AuditContent) -> DataFrame:
    return DataFrame(as_rows(content["mistakes"]), columns=list(MISTAKE_COLUMNS))


def _concepts(content: AuditContent) -> DataFrame:
    rows = [
        [name, condition["rows"], concept, measure, *map(mean.get, _ESTIMATE)]
        for name, condition in content["conditions"].items()
        for concept in shown_concepts(content)
        for measure, mean in condition["concepts"][concept].items()
    ]
    return _with_trust(DataFrame(rows, columns=["condition", "rows", "concept", "measure", *_ESTIMATE]), content)


def _alignment(content: AuditContent) -> DataFrame:
    rows = [
        [one["name"], one["alignment"]["rows"], name, *map(one["alignment"]["concepts"][name]["wca"].get, _ESTIMATE)]
        for one in content["sets"]
        for name in shown_concepts(content)
    ]
    return _with_trust(DataFrame(rows, columns=["word_set", "rows", "concept", *_ESTIMATE]), content)


def _with_trust(frame: DataFrame, content: AuditContent) -> DataFrame:
    return frame.assign(trusted=~frame["concept"].isin(distrusted_concepts(content)))


# Each table, with the key of audit.json that it needs.
_TABLES: dict[str, tuple[str, Callable[[AuditContent], DataFrame]]] = {
    "findings": ("sets", _findings),
    "groups": ("groups", _groups),
    "mistakes": ("mistakes", _mistakes),
    "concepts": ("conditions", _concepts),
    "alignment": ("sets", _alignment),
    "rows": ("scores", lambda content: DataFrame(content["scores"])),
}


def frame_of(content: AuditContent, table: str) -> DataFrame:
    if table not in _TABLES:
        raise ConceptXError(f"Unknown table '{table}'. Choose from: {', '.join(_TABLES)}.")
    key, make = _TABLES[table]
    if key not in content:
        raise ConceptXError(f"This audit is from a release that did not keep the {table}. Run it again.")
    return make(content)
