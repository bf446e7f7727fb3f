"""What to do with each chat of a log, settled before any model is loaded."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.cost import Cost, follow_up_cost, trace_cost
from conceptx_hub.tracing.logs import read_chat, read_log
from conceptx_hub.tracing.plan import TracePlan, plan_trace


class PlannedChat(NamedTuple):
    number: int  # From 1.
    id: str | int | None
    plan: TracePlan | None = None
    error: str | None = None  # Why there is no plan.


class Checksum:
    """Of the records that have passed through `of`."""

    def __init__(self) -> None:
        self._hash, self.count = hashlib.sha256(), 0

    def of(self, records: Iterator[Any]) -> Iterator[Any]:
        for record in records:
            self._hash.update(f"{record!a}\n".encode())
            self.count += 1
            yield record

    def __str__(self) -> str:
        return self._hash.hexdigest()


@dataclass(frozen=True)
class LogPlan:
    """`options` go to `plan_trace`, and `words` is the rank of the source whose words to score."""

    file: Path
    options: dict[str, Any]
    requests: Path | None = None
    sources_field: str | None = None
    words: int | None = None
    proof: bool = False
    writes_replies: bool = True  # For chats that have none.
    check_only: bool = False

    @property
    def done(self) -> str:
        return "checked" if self.check_only else "traced"

    def records(self) -> Iterator[Any]:
        return read_log(self.file, requests=self.requests)

    def chat(self, number: int, record: Any) -> PlannedChat:
        fields = record if isinstance(record, dict) else {}
        name = fields["id"] if isinstance(fields.get("id"), str | int) else None
        try:
            logged = read_chat(record)
            name = logged.id
            options = self.options | {"statement": self.options.get("statement") or logged.statement}
            if self.sources_field:
                if fields.get(self.sources_field) is None:
                    raise ConceptXError(f"There is no field {self.sources_field!r}.")
                options["sources"] = fields[self.sources_field]
            plan = plan_trace(logged.messages, response=logged.response, **options)
            if plan.response is None and self.check_only:
                raise ConceptXError("It has no reply to check, and --check-only writes none.")
            if plan.response is None and not self.writes_replies:
                raise ConceptXError("It has no reply to check. To have one written, name a model with --llm.")
        except ConceptXError as error:
            return PlannedChat(number, name, error=str(error))
        return PlannedChat(number, name, plan)

    def chats(self) -> Iterator[PlannedChat]:
        return (self.chat(number, record) for number, record in enumerate(self.records(), 1))

    def cost(self, plan: TracePlan, method: str) -> Cost:
        return trace_cost(plan, method) + follow_up_cost(plan, method, words=bool(self.words), proof=self.proof)
