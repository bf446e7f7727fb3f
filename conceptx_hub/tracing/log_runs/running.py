"""Trace every chat of a log. One that cannot be traced keeps its place, and a run that writes a file resumes."""

import hashlib
import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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
from conceptx_hub.tracing import views
from conceptx_hub.tracing.check_only import check_reply
from conceptx_hub.tracing.cost import Cost
from conceptx_hub.tracing.log_runs.outcomes import Outcome, Tally, quoted
from conceptx_hub.tracing.log_runs.planning import Checksum, LogPlan, PlannedChat
from conceptx_hub.tracing.log_runs.report import write_report
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.results import Trace

if TYPE_CHECKING:
    from conceptx_hub.tracing.tracer import Tracer

logger = logging.getLogger(__name__)

_CHATS_A_LINE = 50

Show = Callable[[Outcome, list[Trace]], object]
"""Gets each chat as soon as it is done. One that an earlier run did comes without its traces."""


def _digest(content: Any) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()


@dataclass
class LogRun:
    """`open_tracer` is called when the first chat needs it. With `as_json`, outcomes hold their JSON records."""

    log: LogPlan
    open_tracer: Callable[[], "Tracer"]
    as_json: bool = False
    fail_under: float | None = None
    report: Path | None = None
    output: Path | None = None
    made_by: dict[str, Any] = field(default_factory=dict)  # The models; a run resumes only its own work.

    def __post_init__(self) -> None:
        if self.fail_under is not None and not 0 <= self.fail_under <= 1:
            raise ConceptXError(f"--fail-under must be from 0 to 1, not {self.fail_under:g}.")
        paths = [path.resolve() for path in (self.log.file, self.log.requests) if path]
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
        return len(list(islice(self.log.records(), 2))) > 1

    def cost(self, show: Show, method_for: Callable[[TracePlan], str]) -> tuple[int, Cost]:
        """Return how many chats can be traced, and what they take, with no model loaded."""
        tally, total = Tally(self.log.done), Cost()
        for chat in self.log.chats():
            tally.add(outcome := Outcome(chat.number, chat.id, chat.error))
            show(outcome, [])
            if chat.plan and not self.log.check_only:
                total += self.log.cost(chat.plan, method_for(chat.plan))
        tally.require_a_trace(str(self.log.file))
        return tally.traced, total

    def run(self, show: Show) -> Tally:
        tally = Tally(self.log.done, self.fail_under)

        def tell(outcome: Outcome, traces: list[Trace]) -> None:
            tally.add(outcome)
            show(outcome, traces)

        if written := self.output or self.report:
            checksum = Checksum()
            for _ in checksum.of(self.log.records()):  # This also finds broken JSON now, and not hours later.
                pass
            with journal_for(written, self._depends_on(checksum)) as journal:
                self._resume(journal, checksum, tell)
                self._write(journal, tally)
        else:
            for chat in self.log.chats():
                tell(*self._trace(chat))
        tally.require_a_trace(str(self.log.file))
        return tally

    def _depends_on(self, checksum: Checksum) -> dict[str, Any]:
        options = [value for name, value in vars(self.log).items() if name not in ("file", "requests")]
        return {name: _digest(value) for name, value in self.made_by.items()} | {
            "log": str(checksum),
            "set of options": _digest(options),
            "choice of outputs": [self._keeps_records, bool(self.report)],
        }

    @property
    def _keeps_records(self) -> bool:
        return self.as_json or bool(self.output)

    def _resume(self, journal: Journal, expected: Checksum, tell: Show) -> None:
        done = 0
        for entry in journal.entries():
            tell(Outcome(**entry), [])
            done += 1
        if done:
            logger.info("Resuming after chat %s of %s.", f"{done:,}", f"{expected.count:,}")
        read = Checksum()
        records = read.of(islice(self.log.records(), expected.count))  # A live log may have grown since.
        live = sys.stderr.isatty()  # In a file, a bar over each chat's own would leave escape codes.
        with progress_bar(label="Log", total=expected.count, initial=done, unit=" chats", show=live) as bar:
            for number, record in islice(enumerate(records, 1), done, None):
                outcome, traces = self._trace(self.log.chat(number, record))
                journal.add([vars(outcome)])
                with bar.external_write_mode():
                    tell(outcome, traces)
                bar.update()
                if not live and number % _CHATS_A_LINE == 0:
                    logger.info("Done with chat %s of %s.", f"{number:,}", f"{expected.count:,}")
        if str(read) != str(expected):
            journal.clear()
            raise ConceptXError(f"'{self.log.file}' changed while it was being {self.log.done}. Run it again.")

    def _write(self, journal: Journal, tally: Tally) -> None:
        def outcomes() -> Iterator[Outcome]:
            return (Outcome(**entry) for entry in journal.entries())

        if self.output:
            records = chain.from_iterable(outcome.json_records() for outcome in outcomes())
            with atomic_file(self.output) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
                file.writelines(json_line(record, ensure_ascii=True) + "\n" for record in records)
        if self.report:
            remove_drafts(self.report)
            write_report(self.report, self.log.file.name, outcomes(), tally)

    def _trace(self, chat: PlannedChat) -> tuple[Outcome, list[Trace]]:
        outcome = Outcome(chat.number, chat.id, chat.error)
        if chat.plan is None:
            return outcome, []
        try:
            if self.log.check_only:
                traces = check_reply(chat.plan, chat.plan.response or "")
            else:
                with reporting("Tracing", leave=False) as on_progress:
                    traces = self.tracer.run(chat.plan, on_progress=on_progress)
            if not traces:
                raise RequestError("The reply has no sentence.")
            traces = [self._follow_up(trace, outcome.remarks) for trace in traces]
        except RequestError as error:
            return Outcome(chat.number, chat.id, str(error)), []
        outcome.claims = [
            (one.support, one.finding, quoted(one.statement)) for one in traces if one.support is not None
        ]
        outcome.skipped = sum(any(clause.finding == "not_checked" for clause in one.clauses) for one in traces)
        outcome.records = [trace.to_dict() for trace in traces] if self._keeps_records else []
        outcome.html = views.findings_html(traces) if self.report else ""
        return outcome, traces

    def _follow_up(self, trace: Trace, remarks: list[str]) -> Trace:
        rank, statement = self.log.words, quoted(trace.statement)
        if not trace.top:
            asked = {"no words are scored": rank, "there is no proof": self.log.proof}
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
        if self.log.proof:
            with reporting("Writing again", leave=False) as on_progress:
                trace = self.tracer.prove(trace, on_progress=on_progress)
        return trace
