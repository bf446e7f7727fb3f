"""LangSmith's runs. Their `inputs` and `outputs` are read as any record's are."""

from typing import Any

from conceptx_hub.tracing.logs.values import Fields, items_of


def contents(value: Fields) -> list[Any] | None:
    """Open a page of runs, or a run that holds its children."""
    if isinstance(value.get("runs"), list) and "cursors" in value:
        return value["runs"]
    if "run_type" in value and value.get("child_runs"):
        return [value | {"child_runs": None}, *items_of(value["child_runs"])]
    return None


def calls_llm(run: Fields) -> bool | None:
    return str(run["run_type"]).lower() in ("llm", "chat_model") if "run_type" in run and "inputs" in run else None
