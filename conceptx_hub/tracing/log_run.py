"""Trace every chat of a log. One that cannot be traced keeps its place, and a run that writes a file resumes."""

import hashlib
import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptx_hub.data.journal import Journal, journal_for
from conceptx_hub.data.writers import json_line
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file, remove_drafts
from conceptx_hub.llm.protocol import RequestError
from conceptx_hub.progress import progress_bar, reporting
from conceptx_hub.tracing.checking.checker import check_reply
from conceptx_hub.tracing.cost import Cost, follow_up_cost, trace_cost
from conceptx_hub.tracing.log_report import Outcome, Tally, quoted, write_report
from conceptx_hub.tracing.logs import read_chat, read_log
from conceptx_hub.tracing.plan import TracePlan, plan_trace
from conceptx_hub.tracing.results import Trace
from conceptx_hub.tracing.views import findings_html

if TYPE_CHECKING:
    from conceptx_hub.tracing.tracer import Tracer

logger = logging.getLogger(__name__)

_CHATS_A_LINE = 50

Show = Callable[[Outcome, list[Trace]], object]
"""Gets each chat as soon as it is done. One that an earlier run did comes without its traces."""


def _digest(content: Any) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()


@dataclass(kw_only=True)
class LogRun:
    """What `conceptx trace` was asked to do. No model is loaded until a chat needs it."""

    file: Path
    requests: Path | None
    options: dict[str, Any]  # For `plan_trace`.
    sources_field: str | None
    words: int | None  # The rank of the source whose words to score.
    proof: bool
    writes_replies: bool  # For chats that have none.
    check_only: bool
    open_tracer: Callable[[], "Tracer"]
    model: dict[str, Any]  # The options that choose it. A run resumes only its own work.
    as_json: bool
    fail_under: float | None
    report: Path | None
    output: Path | None

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise ConceptXError(f"--fail-under must be from 0 to 1, not {self.fail_under:g}.")
        paths = [path.resolve() for path in (self.file, self.requests) if path]
        for option, path, suffixes in (("report", self.report, ".html .htm"), ("output", self.output, ".jsonl .json")):
            if path and path.resolve() in paths:
                raise ConceptXError(f"--{option} names a file that is being read; give it another name.")
            if path and (path.suffix.lower() not in suffixes.split() or path.is_dir()):
                raise ConceptXError(f"--{option} must name a file that ends in {suffixes.split()[0]}.")

    @cached_property
    def tracer(self) -> "Tracer":
        return self.open_tracer()

    @cached_property
    def several(self) -> bool:
        """Say whether the log has more than one chat."""
        return len(list(islice(self._records(), 2))) > 1

    @property
    def done(self) -> str:
        return "checked" if self.check_only else "traced"

    def cost(self, show: Show, method_for: Callable[[TracePlan], str]) -> tuple[int, Cost]:
        """Return how many chats can be traced, and what they take, with no model loaded."""
        tally, total = Tally(self.done), Cost()
        for number, record in self._records():
            outcome, plan = self._plan(number, record)
            tally.add(outcome)
            show(outcome, [])
            if plan and not self.check_only:
                method = method_for(plan)
                total += trace_cost(plan, method)
                total += follow_up_cost(plan, method, words=bool(self.words), proof=self.proof)
        tally.require_a_trace(str(self.file))
        return tally.traced, total

    def run(self, show: Show) -> Tally:
        tally = Tally(self.done, self.fail_under)

        def tell(outcome: Outcome, traces: list[Trace]) -> None:
            tally.add(outcome)
            show(outcome, traces)

        if written := self.output or self.report:
            total, checksum = 0, ""
            for number, record in self._records():  # This also finds broken JSON now, and not hours later.
                total, checksum = number, _digest((checksum, record))
            with journal_for(written, self._depends_on(checksum)) as journal:
                if self._resume(journal, total, tell) != checksum:
                    journal.clear()
                    raise ConceptXError(f"'{self.file}' changed while it was being {self.done}. Run it again.")
                self._write(journal, tally)
        else:
            for number, record in self._records():
                tell(*self._trace(number, record))
        tally.require_a_trace(str(self.file))
        return tally

    def _records(self) -> Iterator[tuple[int, Any]]:
        return enumerate(read_log(self.file, requests=self.requests), 1)

    def _depends_on(self, checksum: str) -> dict[str, Any]:
        options = (self.options, self.sources_field, self.words, self.proof, self.writes_replies, self.check_only)
        return {
            "model": _digest(self.model),
            "log": checksum,
            "set of options": _digest(options),
            "choice of outputs": [bool(self.as_json or self.output), bool(self.report)],
        }

    def _resume(self, journal: Journal, total: int, tell: Show) -> str:
        """Trace the first `total` chats, less those in the journal. Return the checksum of all that were read."""
        done, checksum = 0, ""
        for entry in journal.entries():
            tell(Outcome(**entry), [])
            done += 1
        if done:
            logger.info("Resuming after chat %s of %s.", f"{done:,}", f"{total:,}")
        live = sys.stderr.isatty()  # In a file, a bar over each chat's own would leave escape codes.
        with progress_bar(label="Log", total=total, initial=done, unit=" chats", show=live) as bar:
            for number, record in islice(self._records(), total):  # A live log may have grown since.
                checksum = _digest((checksum, record))
                if number <= done:
                    continue
                outcome, traces = self._trace(number, record)
                journal.add([vars(outcome)])
                with bar.external_write_mode():
                    tell(outcome, traces)
                bar.update()
                if not live and number % _CHATS_A_LINE == 0:
                    logger.info("Done with chat %s of %s.", f"{number:,}", f"{total:,}")
        return checksum

    def _write(self, journal: Journal, tally: Tally) -> None:
        def outcomes() -> Iterator[Outcome]:
            return (Outcome(**entry) for entry in journal.entries())

        if self.output:
            records = chain.from_iterable(outcome.json_records() for outcome in outcomes())
            with atomic_file(self.output) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
                file.writelines(json_line(record, ensure_ascii=True) + "\n" for record in records)
        if self.report:
            remove_drafts(self.report)
            write_report(self.report, self.file.name, outcomes(), tally)

    def _plan(self, number: int, record: Any) -> tuple[Outcome, TracePlan | None]:
        """Return a chat's outcome so far, and its plan unless the outcome is an error."""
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
            return Outcome(number, name, str(error)), None
        return Outcome(number, name), plan

    def _trace(self, number: int, record: Any) -> tuple[Outcome, list[Trace]]:
        outcome, plan = self._plan(number, record)
        if plan is None:
            return outcome, []
        try:
            if self.check_only:
                traces = check_reply(plan, plan.response or "")
            else:
                with reporting("Tracing", leave=False) as on_progress:
                    traces = self.tracer.run(plan, on_progress=on_progress)
            traces = [self._follow_up(trace, outcome.remarks) for trace in traces]
        except RequestError as error:
            return Outcome(number, outcome.id, str(error)), []
        outcome.claims = [
            (one.support, one.finding, quoted(one.statement)) for one in traces if one.support is not None
        ]
        outcome.skipped = sum(any(clause.finding == "not_checked" for clause in one.clauses) for one in traces)
        outcome.records = [trace.to_dict() for trace in traces] if self.as_json or self.output else []
        outcome.html = findings_html(traces) if self.report else ""
        return outcome, traces

    def _follow_up(self, trace: Trace, remarks: list[str]) -> Trace:
        rank, statement = self.words, quoted(trace.statement)
        if not trace.top:
            asked = {"no words are scored": rank, "there is no proof": self.proof}
            if skipped := " and ".join(filter(asked.get, asked)):
                remarks.append(f"No source was found for {statement}, so {skipped}.")
            return trace
        if rank:
            try:
                if rank > len(trace.ranked):
                    raise RequestError(f"Only {len(trace.ranked)} sources were measured.")
                with reporting("Scoring words", leave=False) as on_progress:
                    trace = self.tracer.words(trace, trace.ranked[rank - 1], on_progress=on_progress)
            except RequestError as error:
                remarks.append(f"No words are scored for {statement}. {error}")
        if self.proof:
            with reporting("Writing again", leave=False) as on_progress:
                trace = self.tracer.prove(trace, on_progress=on_progress)
        return trace
