"""What a run says of a log: how each chat came out, the count of them all, and one HTML page of both."""

import base64
import hashlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conceptx_hub.display import counted, printable, templates
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file
from conceptx_hub.tracing.views import SCRIPT


def quoted(statement: str) -> str:
    """Return a statement's start, on one line."""
    line = " ".join(statement.split())
    return f'"{line}"' if len(line) <= 120 else f'"{line[:117]}..."'


def _replies(count: int) -> str:
    return f"{count:,} {'reply' if count == 1 else 'replies'}"


def _not_english(claims: int, where: str = "") -> str:
    return f"{counted(claims, 'claim')}{where} went unchecked: the claim or its sources are not in English."


@dataclass
class Outcome:
    """All that a run says of one chat, as plain data, so that a resumed run can say it again."""

    number: int
    id: str | int | None = None
    error: str | None = None
    claims: list[tuple[float, str, str]] = field(default_factory=list)  # Support, finding and quotation.
    skipped: int = 0  # Statements with a clause that was not checked, for its language.
    remarks: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)  # Each statement's JSON, if that is wanted.
    html: str = ""  # The findings, if a report is.

    @property
    def name(self) -> str:
        return f"Chat {self.number}" + ("" if self.id is None else f" ({printable(quoted(str(self.id)))})")

    @property
    def lowest_support(self) -> float:
        return min((support for support, _, _ in self.claims), default=float("inf"))

    def json_records(self) -> list[dict[str, Any]]:
        label = {"chat": self.number} | ({} if self.id is None else {"id": self.id})
        return [label | record for record in ([{"error": self.error}] if self.error else self.records)]

    def count(self, *findings: str) -> int:
        return sum(finding in findings for _, finding, _ in self.claims)

    def claims_under(self, bar: float | None) -> list[tuple[float, str, str]]:
        return [claim for claim in self.claims if bar is not None and claim[0] < bar]

    def messages(self, fail_under: float | None, done: str) -> list[str]:
        """Return the lines for standard error."""
        low = [
            f"Support {support:.3f} is under {fail_under:g} ({finding}): {statement}"
            for support, finding, statement in self.claims_under(fail_under)
        ]
        said = self.remarks + low + [_not_english(self.skipped)] * bool(self.skipped)
        lines = [f"{self.name} is not {done}: {self.error}"] if self.error else []
        return [printable(line) for line in lines + [f"{self.name}: {line}" for line in said]]


@dataclass
class Tally:
    """How a log's chats came out."""

    done: str  # What the run does to a chat: "traced" or "checked".
    fail_under: float | None = None
    traced: int = 0
    not_traced: int = 0
    replies_to_check: int = 0
    claims: int = 0
    unsupported: int = 0
    contradicted: int = 0
    too_low: int = 0
    skipped: int = 0
    replies_skipped: int = 0
    last_error: str = ""

    def add(self, outcome: Outcome) -> None:
        self.traced += not outcome.error
        self.not_traced += bool(outcome.error)
        self.last_error = outcome.error or self.last_error
        self.replies_to_check += self.needs_a_look(outcome)
        self.claims += len(outcome.claims)
        self.unsupported += outcome.count("unsupported")
        self.contradicted += outcome.count("contradicted")
        self.too_low += len(outcome.claims_under(self.fail_under))
        self.skipped += outcome.skipped
        self.replies_skipped += bool(outcome.skipped)

    def needs_a_look(self, outcome: Outcome) -> bool:
        return bool(outcome.count("unsupported", "contradicted") or outcome.claims_under(self.fail_under))

    def require_a_trace(self, log: str) -> None:
        if not self.traced:
            raise ConceptXError(f"No chat could be {self.done}. {printable(self.last_error) or f'{log!r} holds none.'}")

    @property
    def all_skipped(self) -> bool:
        return bool(self.skipped and not self.claims)

    @property
    def failed(self) -> bool:
        return self.fail_under is not None and bool(self.too_low or self.not_traced or self.all_skipped)

    @property
    def sentences(self) -> list[str]:
        found = [
            f"{self.replies_to_check:,} of {_replies(self.traced)} to check.",
            f"Of {counted(self.claims, 'claim')}, {self.unsupported:,} may lack support "
            f"and {self.contradicted:,} may contradict the chat.",
        ]
        if self.skipped:
            found.append(_not_english(self.skipped, f" in {_replies(self.replies_skipped)}"))
        if self.not_traced:
            found.append(f"{counted(self.not_traced, 'chat')} could not be {self.done}.")
        if self.failed and self.all_skipped:
            found.append("Failed: no claim could be checked, because the check reads only English.")
        elif self.fail_under is not None:
            low = f"support is under {self.fail_under:g} for {counted(self.too_low, 'claim')}"
            untraced = f", but every chat must be {self.done}" * (self.failed and not self.too_low)
            found.append(f"{'Failed' if self.failed else 'Passed'}: {low}{untraced}.")
        return found


def _section(outcome: Outcome, tally: Tally) -> str:
    if outcome.error:
        return "not-traced"
    return "to-check" if tally.needs_a_look(outcome) else "not-english" if outcome.skipped else "others"


def write_report(path: Path, log: str, outcomes: Iterable[Outcome], tally: Tally) -> None:
    """Write the page, worst reply first. The outcomes wait on disk, so only their order is held in memory."""
    with atomic_file(path) as draft, tempfile.TemporaryFile(dir=draft.parent) as waiting:
        sections: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for outcome in outcomes:
            sections[_section(outcome, tally)].append((outcome.lowest_support, waiting.tell()))
            waiting.write(json.dumps(vars(outcome) | {"records": []}).encode() + b"\n")

        def worst_first(section: str) -> Iterator[Outcome]:
            for _, offset in sorted(sections[section]):
                waiting.seek(offset)
                yield Outcome(**json.loads(waiting.readline()))

        script_hash = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
        page = templates("conceptx_hub.tracing").get_template("log_report.html")
        page.stream(
            log=log, tally=tally, sections=sections, worst_first=worst_first, script=SCRIPT, script_hash=script_hash
        ).dump(str(draft), errors="backslashreplace")
