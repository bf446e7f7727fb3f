"""What each of Ray's actors does: load the model once, then turn parts into Parquet files."""

import hashlib
import os
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from conceptx_hub.bulk.inputs import UnreadableFileError, read_part
from conceptx_hub.bulk.parts import DRAFTS_FOLDER, FORMAT, Batch, Part
from conceptx_hub.bulk.plan import Columns
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.package_digest import package_digest
from conceptx_hub.text_files import named_encoding, naming_encoding
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate, model_digest, weights_on
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.rows import flat_columns, score_cells
from conceptx_hub.toxicity.scoring.batches import chunks

_ROW_GROUP_BYTES = 16 << 20
_MOST_DEATHS = 5


@dataclass(frozen=True)
class Job:
    """All that a worker is told. Each node finds the model by its name, and digests prove it and the code the same."""

    root: Path
    output: Path
    columns: Columns
    model: str | None
    digest: str
    policy: Policy | None
    device: str
    release: str = field(default_factory=package_digest)
    encoding: str | None = field(default_factory=named_encoding)


class PartScorer:
    """Scoring a part twice writes the same file twice, so Ray may retry whatever a dead worker held."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @cached_property
    def explainer(self) -> ToxicityExplainer:
        job = self.job
        if package_digest() != job.release:
            raise ConceptXError("A node has another release of this package. Install the same one on each.")
        folder = locate(job.model)
        if model_digest(weights_on(job.device, folder)) != job.digest:
            raise ConceptXError(f"A node has another model at '{folder}'. Install the same package and model on each.")
        scorer = ToxicityExplainer.from_pretrained(folder, device=job.device, threads=1).scorer
        return ToxicityExplainer(scorer, job.policy)

    def _with_results(self, batch: Batch) -> pa.RecordBatch:
        records = [row.flat() for rows in score_cells(self.explainer, batch.cells) for row in rows]
        for at, problem in batch.problems.items():
            records[at] |= {"status": f"not scored: {problem}", "action": "review"}
        rows = batch.rows.replace_schema_metadata({key: str(value) for key, value in FORMAT.stamp.items()})
        kinds = flat_columns(self.explainer.concepts)
        for name, column in self.job.columns.results.items():
            rows = rows.append_column(column, pa.array([record.get(name) for record in records], kinds[name]))
        return rows

    def _write(self, part: Part, draft: Path) -> int:
        columns, unscored = self.job.columns, 0
        with draft.open("wb") as file:
            batches = read_part(self.job.root, part, columns.text, columns.json_types)
            groups = map(
                pa.Table.from_batches,
                chunks(map(self._with_results, batches), lambda batch: batch.nbytes, _ROW_GROUP_BYTES),
            )
            first = next(groups)
            with ParquetWriter(file, first.schema) as writer:
                for group in chain([first], groups):
                    writer.write_table(group)
                    unscored += group[columns.results["toxicity"]].null_count
            file.flush()
            os.fsync(file.fileno())  # Or a node that loses power could leave an empty file that counts as finished.
        return unscored

    def score(self, part: Part) -> int:
        """Write a part's results, and return how many of its rows could not be scored."""
        root, drafts, path = self.job.root, self.job.output / DRAFTS_FOLDER, self.job.output / part.output
        if not (root.is_dir() and drafts.is_dir()):
            raise ConceptXError(f"Every node must see '{root}' and '{self.job.output}', and one does not.")
        key = hashlib.sha256(os.fsencode(part.output)).hexdigest()[:16]
        if len(list(drafts.glob(f"{key}.*"))) >= _MOST_DEATHS:  # Only a worker that dies leaves its draft behind.
            raise UnreadableFileError(
                f"{_MOST_DEATHS} workers died on '{part.file}', from row {part.line:,} on, perhaps for lack of memory."
            )
        draft = drafts / f"{key}.{uuid.uuid4().hex}"
        try:
            unscored = self._write(part, draft)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        return unscored

    def __call__(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Return a problem as text, since Ray would wrap an exception in pages of its own."""
        part = Part(**fields)
        report = {"rows": part.rows, "unscored": 0, "failure": "", "fatal": False}
        try:
            with naming_encoding(self.job.encoding):
                return report | {"unscored": self.score(part)}
        except (ConceptXError, OSError) as error:
            return report | {"failure": first_line(error), "fatal": not isinstance(error, UnreadableFileError)}
