"""A span's attributes: as OTLP JSON, the console exporter or Phoenix write them, flat or nested."""

from typing import Any

from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, name_in, parsed

_LISTS = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans")


def contents(value: Fields) -> list[Any] | None:
    """Open one level of an OTLP export."""
    name = name_in(value, *_LISTS) or ("spans" if isinstance(value.get("spans"), list) and len(value) <= 3 else None)
    return items_of(value[name]) if name and not name_in(value, "input", "prompt", "question", "request") else None


def id_of(span: Fields) -> Any:
    return first_of(span, "spanId", "span_id") or lookup(span, "context.span_id")


def attributes_of(span: Fields) -> Fields | None:
    """Return them with those of the span's events, or None if this is no span."""
    own = lookup(span, "attributes")
    if not (id_of(span) or name_in(span, "span_kind")) or (own is None and not name_in(span, "kind", "span_kind")):
        return None
    events = [_decoded(fields_of(event).get("attributes")) for event in items_of(parsed(span.get("events")))]
    return {name: value for found in [*events, _decoded(own)] for name, value in found.items()}


def _decoded(attributes: Any) -> Fields:
    if not isinstance(attributes := parsed(attributes), list):
        return fields_of(attributes)
    return {str(pair.get("key")): _value(pair.get("value")) for pair in map(fields_of, attributes)}


def _value(tagged: Any) -> Any:
    kind, value = next(iter(fields_of(tagged).items()), ("", None))
    if kind.startswith("array"):
        return [_value(item) for item in items_of(fields_of(value).get("values"))]
    return _decoded(fields_of(value).get("values")) if kind.startswith("kvlist") else value


def error_of(span: Fields) -> Any:
    status = fields_of(span.get("status")) | span
    code = str(first_of(status, "status_code", "code"))
    return (code == "2" or "ERROR" in code) and (first_of(status, "description", "status_message", "message") or "?")


def lookup(value: Any, path: str) -> Any:
    """Follow a dotted path, whether its steps are nested objects or are joined in their keys."""
    step, _, rest = path.partition(".")
    fields = fields_of(value)
    below = {key[len(step) + 1 :]: one for key, one in fields.items() if str(key).startswith(f"{step}.")}
    found = fields_of(fields.get(step)) | below if below else fields.get(step)
    return lookup(found, rest) if rest else found


def numbered(value: Any, path: str) -> list[Any]:
    """Return the list at a path, which may be flattened into keys that begin 0, 1 and so on."""
    found = parsed(lookup(value, path))
    if not isinstance(found, dict):
        return items_of(found)
    steps = {step for key in found if (step := str(key).partition(".")[0]).isdecimal()}
    items = [lookup(found, str(number)) for number in range(len(steps))]
    return [] if None in items else items  # A span that is over its limit loses attributes.
