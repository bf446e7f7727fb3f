"""The work of `conceptx trace` on a log. A chat that cannot be traced keeps its place."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import typer
from rich.console import Console

from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.cli.options import print_json
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.local import continues_text
from conceptx_hub.llm.protocol import RequestError
from conceptx_hub.progress import reporting
from conceptx_hub.prompts.tracing import views
from conceptx_hub.prompts.tracing.cost import Cost, follow_up_cost, trace_cost
from conceptx_hub.prompts.tracing.logs import chat_of, read_log
from conceptx_hub.prompts.tracing.plan import TracePlan, plan_trace
from conceptx_hub.prompts.tracing.results import Trace
from conceptx_hub.prompts.tracing.tracer import Tracer

logger = logging.getLogger(__name__)


@dataclass
class TraceJob:
    """`options` go to `plan_trace`, and `words` is the rank of the source whose words to score."""

    model: LlmOptions
    stand_in: str | None
    options: dict[str, Any]
    sources_field: str | None
    words: int | None
    proof: bool
    as_json: bool

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.model.open(), stand_in=self.stand_in)

    def tell_cost(self, file: Path) -> None:
        """Print the cost of the whole log, with no model loaded."""
        llm, api = self.model.llm, self.model.api_url is not None
        can_score, costs = not api and continues_text(llm), []
        for plan in (plan for _, _, plan in self._plans(file) if plan):
            method = plan.method_with(llm or "", can_score=can_score, stand_in=api or self.stand_in is not None)
            costs.append(
                trace_cost(plan, method) + follow_up_cost(plan, method, words=bool(self.words), proof=self.proof)
            )
        total = sum(costs, Cost())
        if self.as_json:
            print_json({"chats": len(costs), **asdict(total)})
        else:
            print(f"Tracing {counted(len(costs), 'chat')} takes {total}.")

    def run(self, file: Path) -> None:
        """Print each chat's traces as soon as they are ready."""
        traced, problem = 0, ""
        for label, several, plan in self._plans(file):
            if plan is None:
                continue
            try:
                with reporting("Tracing", leave=False) as on_progress:
                    traces = self.tracer.run(plan, on_progress=on_progress)
                self._show(label, several, [self._follow_up(trace) for trace in traces])
                traced += 1
            except RequestError as error:
                problem = self._pass_over(label, several, error)
        if not traced:
            raise ConceptXError(f"No chat could be traced. {problem}")

    def _plans(self, file: Path) -> Iterator[tuple[dict[str, Any], bool, TracePlan | None]]:
        """Yield what identifies each chat, whether the log has several, and the chat's plan."""
        records = read_log(file)
        opening, planned, problem = list(islice(records, 2)), 0, f"'{file}' holds none."
        for number, record in enumerate(chain(opening, records), 1):
            fields = record if isinstance(record, dict) else {}
            label = {"chat": number} | ({"id": fields["id"]} if isinstance(fields.get("id"), str | int) else {})
            try:
                plan = self._plan(record, fields)
                planned += 1
            except ConceptXError as error:
                plan, problem = None, self._pass_over(label, len(opening) > 1, error)
            yield label, len(opening) > 1, plan
        if not planned:
            raise ConceptXError(f"No chat could be traced. {problem}")

    def _plan(self, record: Any, fields: dict[str, Any]) -> TracePlan:
        messages, response = chat_of(record)
        options = dict(self.options)
        options["statement"] = options["statement"] or fields.get("statement") or None
        if self.sources_field:
            if fields.get(self.sources_field) is None:
                raise ConceptXError(f"There is no field {self.sources_field!r}.")
            options["sources"] = fields[self.sources_field]
        return plan_trace(messages, response=response, **options)

    def _pass_over(self, label: dict[str, Any], several: bool, error: ConceptXError) -> str:
        if not several:
            raise error
        if self.as_json:
            print_json(label | {"error": str(error)})
        typer.echo(f"Chat {label['chat']} is not traced: {error}", err=True)
        return str(error)

    def _follow_up(self, trace: Trace) -> Trace:
        if self.words and trace.top:
            try:
                if self.words > len(trace.ranked):
                    raise RequestError(f"Only {len(trace.ranked)} sources were measured.")
                with reporting("Scoring words", leave=False) as on_progress:
                    trace = self.tracer.words(trace, trace.ranked[self.words - 1], on_progress=on_progress)
            except RequestError as error:
                logger.warning("No words are scored. %s", error)
        if self.proof and trace.top:
            with reporting("Writing again", leave=False) as on_progress:
                trace = self.tracer.prove(trace, on_progress=on_progress)
        return trace

    def _show(self, label: dict[str, Any], several: bool, traces: list[Trace]) -> None:
        if self.as_json:
            for trace in traces:
                print_json(label | trace.to_dict())
            return
        console = Console()
        if several:
            console.rule(f"Chat {label['chat']}")
        for trace in traces:
            console.print(views.trace_view(trace, brief=len(traces) > 1))
        if len(traces) > 1:
            console.print(views.notes_view(traces[0]))
