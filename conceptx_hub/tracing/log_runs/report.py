"""A log's findings as one HTML page, worst reply first."""

import base64
import hashlib
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from conceptx_hub.display import templates
from conceptx_hub.files import atomic_file
from conceptx_hub.tracing.log_runs.outcomes import Outcome, Tally
from conceptx_hub.tracing.views import findings_script


def _section(outcome: Outcome, tally: Tally) -> str:
    if outcome.error:
        return "not-traced"
    return "to-check" if tally.needs_a_look(outcome) else "not-english" if outcome.skipped else "others"


def write_report(path: Path, log: str, outcomes: Iterable[Outcome], tally: Tally) -> None:
    """Write the page. The outcomes wait on disk, so only their order is held in memory."""
    with atomic_file(path) as draft, tempfile.TemporaryFile(dir=draft.parent) as waiting:
        sections: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for outcome in outcomes:
            section, support = _section(outcome, tally), outcome.lowest_support
            sections[section].append((float("inf") if support is None else support, waiting.tell()))
            waiting.write(json.dumps(vars(outcome) | {"records": []}).encode() + b"\n")

        def worst_first(section: str) -> Iterator[Outcome]:
            for _, offset in sorted(sections[section]):
                waiting.seek(offset)
                yield Outcome(**json.loads(waiting.readline()))

        script = findings_script()
        page = templates("conceptx_hub.tracing").get_template("log_report.html")
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.writelines(
                page.generate(
                    log=log,
                    tally=tally,
                    worst_first=worst_first,
                    sizes=Counter({section: len(members) for section, members in sections.items()}),
                    script=script,
                    script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
                )
            )
