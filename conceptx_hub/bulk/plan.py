"""Compare the inputs with an output folder's record, and list the parts that are left to score."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.bulk.inputs import UnreadableFileError, is_parquet, read_part
from conceptx_hub.bulk.parts import Part, Record, Survey, stamp_of
from conceptx_hub.bulk.records import arrow_type
from conceptx_hub.data.cells import Row
from conceptx_hub.data.formats.parquet import arrow_rows
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.table_rows import flat_columns, result_names

logger = logging.getLogger(__name__)

# Enough parts to keep many workers busy to the end, each worth handing out, and none a great loss to a kill.
_WANTED_PARTS = 256
_PART_BYTES = (128 << 10, 8 << 20)

# Given files and a part's size in bytes, returns each file's survey, or why there is none.
Surveyor = Callable[[list[str], int], Mapping[str, Survey | str]]


@dataclass(frozen=True)
class Columns:
    """What every part agrees on, so that the output reads as one table."""

    text: str
    json_types: dict[str, str]
    results: dict[str, str]  # Each result's name in the output, which differs if an input has taken it.


@dataclass(frozen=True)
class Plan:
    columns: Columns
    waiting: list[Part]
    finished_rows: int
    failures: list[str]  # A sentence for each file that cannot be scored.


def _choose_columns(root: Path, files: Mapping[str, Survey], chosen: str | None, concepts: Sequence[str]) -> Columns:
    names = list(dict.fromkeys(name for survey in files.values() for name in survey.columns))
    kinds: dict[str, set[str]] = {}
    for survey in (survey for file, survey in files.items() if not is_parquet(file)):
        for name, found in survey.columns.items():
            kinds.setdefault(name, set()).update(found)
    types = {name: arrow_type(found) for name, found in kinds.items()}
    parts = [part for file, survey in files.items() for part in survey.parts(file)]

    def rows() -> Iterator[Row]:
        """Yield the rows by which a column of text is told from one of numbers."""
        for part in parts:
            with suppress(UnreadableFileError):  # Scoring reports it.
                batches = read_part(root, part, next(iter(files[part.file].columns)), types)
                yield from (dict.fromkeys(names) | row for row in arrow_rows(batch.rows for batch in batches))

    table = Table(next(iter(files)) if len(files) == 1 else root.name, names, sum(part.rows for part in parts), rows)
    return Columns(table.text_column(chosen), types, result_names(names, flat_columns(concepts)))


def _unchanged(root: Path, names: Sequence[str], before: Record, output: Path) -> dict[str, Survey]:
    """Return the recorded files that are as they were. Results whose input has gone may repeat a renamed file's."""
    files = {
        name: survey
        for name, survey in before.files.items()
        if (root / name).is_file() and stamp_of(root / name) == survey.stamp
    }
    for name in sorted(before.files.keys() - files.keys() - set(names)):
        if before.finished(output, name):
            raise ConceptXError(
                f"'{output}' holds results of '{name}', which has since gone, or has changed and is not among the "
                f"inputs. Move '{output / name}.*.parquet' away, or name a new folder with --output."
            )
    return files


def make_plan(
    root: Path,
    names: list[str],
    output: Path,
    *,
    settings: dict[str, Any],
    column: str | None,
    concepts: Sequence[str],
    surveyor: Surveyor,
    weights: str,
) -> Plan:
    """Bring the folder's record up to date. Nothing in the folder changes unless every check passes.

    `weights` is the digest of what the workers will run, which matters only if parts are waiting.
    """
    before = Record.load(output)
    before.require_same(settings, output)
    files = _unchanged(root, names, before, output)
    stale = [name for name in before.files if name not in files and before.finished(output, name)]

    size = sum((root / name).stat().st_size for name in names if (root / name).is_file())
    part_bytes = min(max(size // _WANTED_PARTS, _PART_BYTES[0]), _PART_BYTES[1])
    found = surveyor([name for name in names if name not in files], part_bytes)
    failures = [problem for problem in found.values() if isinstance(problem, str)]
    files |= {name: survey for name, survey in found.items() if isinstance(survey, Survey) and survey.cuts}
    if not files:
        raise ConceptXError(failures[0] if failures else "The input has no rows.")
    files = dict(sorted(files.items()))

    columns = _choose_columns(root, files, column, concepts)
    for name in [name for name, survey in files.items() if columns.text not in survey.columns]:
        failures.append(f"'{name}' has no column '{columns.text}'.")
    parts = [
        part
        for name in names
        if name in files and columns.text in files[name].columns
        for part in files[name].parts(name)
    ]
    waiting = [part for part in parts if part.file in stale or not (output / part.output).is_file()]
    settings = settings | {"text column": columns.text, "set of columns": [columns.json_types, columns.results]}
    if waiting:
        settings["form of the model (CPUs run its export, and GPUs its pair)"] = weights
    if any(before.finished(output, name) for name in before.files if name not in stale):
        before.require_same(settings, output)
        settings = before.settings | settings

    for name in stale:
        logger.warning("'%s' has changed since it was scored, so it is scored again.", name)
        for path in before.finished(output, name):
            path.unlink()
    Record(settings, files).save(output)
    return Plan(columns, waiting, sum(part.rows for part in parts) - sum(part.rows for part in waiting), failures)
