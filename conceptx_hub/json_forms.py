"""A result's JSON keys are listed once, on its class. Its `to_dict` and the APIs' schemas both follow that list."""

import operator
from dataclasses import fields, is_dataclass
from functools import cache, reduce
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes only this one.


def json_keys(kind: Any) -> tuple[str, ...]:
    return getattr(kind, "JSON_KEYS", None) or tuple(field.name for field in fields(kind))


def as_json(value: Any) -> Any:
    """Return a result, or any part of one, as plain dictionaries and lists."""
    if isinstance(value, list):
        return list(map(as_json, value))
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if is_dataclass(value):
        return {key: as_json(getattr(value, key)) for key in json_keys(value)}
    return str(value) if isinstance(value, str) else value


def json_type(kind: Any, name: str | None = None, *, total: bool = True, **changed: Any) -> Any:
    """Return the type of what `as_json` gives, with some keys' types `changed`, or added."""
    if get_origin(kind) is Literal:
        return str  # Gradio would write a schema with no type.
    if not is_dataclass(kind):
        origin, parts = get_origin(kind), tuple(map(_part_type, get_args(kind)))
        return reduce(operator.or_, parts) if origin is UnionType else origin[parts] if origin else kind
    types = get_type_hints(kind)
    own = {key: types.get(key) or get_type_hints(getattr(kind, key).fget)["return"] for key in json_keys(kind)}
    return TypedDict(name or kind.__name__, {key: _part_type(one) for key, one in (own | changed).items()}, total=total)  # type: ignore[operator, union-attr]


_part_type = cache(json_type)
