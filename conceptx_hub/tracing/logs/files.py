"""The records of a JSON or JSON Lines log, one for each chat."""

import logging
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from conceptx_hub.data.formats.json_values import is_array, json_values
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import TextFile
from conceptx_hub.tracing.logs.chats import calls_llm, only_calls_tools, records_in
from conceptx_hub.tracing.logs.messages import is_message
from conceptx_hub.tracing.logs.shapes import batches

logger = logging.getLogger(__name__)


def read_log(path: str | Path, *, requests: str | Path | None = None) -> Iterator[Any]:
    """Yield each chat's record, for `read_chat`. `requests` is the input file of a batch whose results are `path`."""
    path, passed = Path(path), Counter[str]()
    records = chain(_requests_in(Path(requests)) if requests else (), _records_of(path))
    for record in batches.joined(records):
        if (is_call := calls_llm(record)) is False:
            passed["steps that call no LLM"] += 1
        elif is_call and only_calls_tools(record):
            passed["LLM calls that only ask for tools"] += 1
        elif requests and batches.is_request(record):
            passed["requests with no result"] += 1
        else:
            yield record
    if passed:
        _warn_once(path, path.stat().st_mtime_ns, ", ".join(f"{what} ({count:,})" for what, count in passed.items()))


def _records_of(path: Path) -> Iterator[Any]:
    file = TextFile(path)
    try:
        first = next(json_values(file), None) if is_array(file) else None
        if isinstance(first, dict) and not is_message(first):  # An array of records is streamed.
            yield from chain.from_iterable(map(records_in, json_values(file)))
        else:
            yield from _records(json_values(file, open_arrays=False))
    except OSError as error:
        raise ConceptXError(f"Cannot read '{path}': {error.strerror}.") from error


def _records(values: Iterator[Any]) -> Iterator[Any]:
    """A file of bare messages is one chat."""
    for value in values:
        if is_message(value):
            yield list(chain([value], values))
        elif isinstance(value, list) and not any(map(is_message, value)):
            yield from chain.from_iterable(map(records_in, value))
        else:
            yield from records_in(value)


def _requests_in(path: Path) -> Iterator[Any]:
    for record in _records_of(path):
        if not batches.is_request(record):
            raise ConceptXError(
                f'\'{path.name}\' is not a batch\'s input file, whose lines have "custom_id", and "body" or "params".'
            )
        yield record


@lru_cache(maxsize=16)
def _warn_once(path: Path, _written: int, what: str) -> None:
    """A run reads its log several times."""
    logger.warning("Passed over in '%s': %s.", path.name, what)
