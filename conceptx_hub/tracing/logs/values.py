"""Looking into logged values, which may have any type where an object or a list is due."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.responses import error_message

Fields = dict[str, Any]


def plain(value: Any) -> Any:
    """Turn an SDK's object into a dictionary."""
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def parsed(value: Any) -> Any:
    """Decode an object or a list that is stored as a JSON string, as in a log that passed through a table."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return plain(value)


def unquoted(value: Any) -> Any:
    """Decode a text that was encoded as JSON once more."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def fields_of(value: Any) -> Fields:
    return value if isinstance(value := parsed(value), dict) else {}


def items_of(value: Any) -> list[Any]:
    """Return a list's items, or a lone value as the only one."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def name_in(fields: Fields, *names: str) -> str | None:
    """Return the first of these fields that is not null."""
    return next((name for name in names if fields.get(name) is not None), None)


def first_of(fields: Fields, *names: str) -> Any:
    return fields[name] if (name := name_in(fields, *names)) else None


def adapted(value: Any, *adapters: Callable[[Fields], Any]) -> Any:
    """Return what the first adapter that knows an object makes of it, or None."""
    readings = (adapter(value) for adapter in adapters if isinstance(value, dict))
    return next((found for found in readings if found is not None), None)


def type_of(value: Any) -> str:
    return value["type"] if isinstance(value, dict) and isinstance(value.get("type"), str) else ""


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def failed(error: Any) -> ConceptXError:
    cause = " ".join((error_message(error) or as_text(error)).split())[:200]
    return ConceptXError(f"The logged call failed, so it has no reply: {cause}")
