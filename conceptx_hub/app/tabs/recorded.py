"""The results that a first visit shows without running the LLM. `python -m scripts.record_examples` makes them."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter

from conceptx_hub.llm.responses import CUT, Response
from conceptx_hub.prompts.results import Explanation
from conceptx_hub.tracing.results import Trace

Result = TypeVar("Result", Explanation, Trace)


def stored_path(kind: type) -> Path:
    return Path(__file__).parents[1] / "resources" / f"recorded_{kind.__name__.lower()}.json"


def stored_fields(kind: type) -> dict[str, TypeAdapter]:
    """Return what reads and writes each field. A plan is not stored: it follows from the inputs."""
    types = get_type_hints(kind)
    return {field.name: TypeAdapter(types[field.name]) for field in fields(kind) if field.name != "plan"}


def recorded(kind: type[Result], plan: Any) -> tuple[str, list[Result]]:
    """Return the name of the LLM that made them, and the results."""
    content, adapters, results = json.loads(stored_path(kind).read_text("utf-8")), stored_fields(kind), []
    for stored in content["results"]:
        values = {name: adapter.validate_python(stored[name]) for name, adapter in adapters.items()}
        if content["cut"]:
            values["response"] = Response(values["response"], CUT)
        results.append(kind(plan=plan, **values))
    return content["llm"], results
