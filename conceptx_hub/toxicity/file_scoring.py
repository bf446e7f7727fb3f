"""Score a whole table, to the screen or to a file. A run that writes a file resumes after a kill."""

import hashlib
import json
import logging
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row
from conceptx_hub.data.journal import Journal, journal_for
from conceptx_hub.data.tables import Table
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.table_rows import ScoredFile, ScoredRow, score_cells

logger = logging.getLogger(__name__)

# Its scores change with the weights, their precision and the device, wherever those came from.
_SAMPLE_TEXT = "Only a fool would say that, but thank you for the 3 lovely photos!"
_WARNED = {
    "language": "In a language that the model does not read, so abuse may be missed",
    "self_harm": "Possible self-harm, for a person to read",
    "skipped_abuse": "Abuse in a part that the policy skips",
}


class _InputChangedError(ConceptXError):
    """What was kept may be the scores of other texts."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"'{table.name}' changed while it was being scored. Run it again.")


@dataclass
class Tally:
    """How a table's rows came out."""

    rows: int = 0
    flagged: int = 0
    not_scored: int = 0
    warned: Counter[str] = field(default_factory=Counter)

    def add(self, toxic: bool | None, warnings: str | list[str] | None) -> None:
        self.rows += 1
        self.flagged += bool(toxic)
        self.not_scored += toxic is None
        self.warned.update(code for code in _WARNED if code in (warnings or ()))

    def __str__(self) -> str:
        text = f"Flagged {self.flagged:,} of {counted(self.rows - self.not_scored)}."
        if self.not_scored:
            text += f" {self.not_scored:,} of {self.rows:,} rows were not scored; each is marked with the reason."
        return text + "".join(
            f" {words}: {counted(self.warned[code])}." for code, words in _WARNED.items() if self.warned[code]
        )


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=lambda array: array.tolist()).encode()).hexdigest()


def _checksum(cell: Any) -> int:
    return zlib.crc32(ascii(cell).encode())


@dataclass(frozen=True)
class TableScorer:
    """One column of a table, and how to score it."""

    explainer: ToxicityExplainer
    table: Table
    column: str
    method: str = "independent"
    progress: bool = False
    what_if: bool = False

    def chunks(self, start: int = 0) -> Iterator[list[ScoredRow]]:
        cells = (row[self.column] for row in islice(self.table.rows(), start, None))
        total = self.table.length
        with progress_bar(label="Scoring", total=total, initial=start, show=self.progress, unit=" rows") as bar:
            for chunk in score_cells(self.explainer, cells, self.method, bar.update, what_if=self.what_if):
                start += len(chunk)
                yield chunk
        if start != total:
            raise _InputChangedError(self.table)

    def show_all(self, show: Callable[[int, ScoredRow], object]) -> Tally:
        """Call `show` with each row's number and the row."""
        tally = Tally()
        for row in chain.from_iterable(self.chunks()):
            tally.add(*((row.result.toxic, row.result.warnings) if row.result else (None, None)))
            show(tally.rows, row)
        return tally

    def _depends_on(self) -> dict[str, Any]:
        scorer, policy = self.explainer.scorer, self.explainer.policy
        (sample,) = scorer.read([_SAMPLE_TEXT])
        texts = hashlib.sha256()
        for row in self.table.rows():
            texts.update(f"{row[self.column]!a}\n".encode())
        manifest = asdict(scorer.manifest)
        del manifest["learned"]  # It shows in the sample's logits.
        rules = [*map(manifest.pop, ("thresholds", "flagging_concepts", "allows_swearing")), policy and policy.rules]
        return {
            "input": texts.hexdigest(),
            "model": _digest([manifest, sample.logits, sample.gradients]),
            "policy or threshold": _digest(rules),
            "method": self.method,
            "choice of --what-if": self.what_if,
        }

    def write(self, path: Path, show: Callable[[dict[str, Any]], object] | None = None) -> Tally:
        """Write the rows with their results. `show` gets each row's JSON record, those of an earlier run included."""
        output, tally = ScoredFile(path, self.table, self.explainer.concepts, what_if=self.what_if), Tally()
        toxic, warnings = map(list(output.added).index, ("toxic", "warnings"))
        depends_on = self._depends_on() | {"choice of --json": bool(show)}

        def count(_: int, values: list[Any], record: Any) -> None:
            tally.add(values[toxic], values[warnings])
            if show:
                show(record)

        with journal_for(path, depends_on) as journal:
            for entry in journal.entries():
                count(*entry)
            if tally.rows:
                logger.info("Resuming after row %s of %s.", f"{tally.rows:,}", f"{self.table.length:,}")
            try:
                for chunk in self.chunks(start=tally.rows):
                    entries = [(_checksum(row.cell), output.values(row), show and row.to_dict()) for row in chunk]
                    journal.add(entries)
                    for entry in entries:
                        count(*entry)
                output.write(self._with_results(journal))
            except _InputChangedError:
                journal.clear()
                raise
        return tally

    def _with_results(self, journal: Journal) -> Iterator[tuple[Row, list[Any]]]:
        """Join the table, which is read once more, to its results, and never a text to another's."""
        for row, entry in zip_longest(self.table.rows(), journal.entries()):
            if row is None or entry is None or entry[0] != _checksum(row[self.column]):
                raise _InputChangedError(self.table)
            yield row, entry[1]
