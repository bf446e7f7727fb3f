"""What each worker does: load the model once, then turn parts into Parquet files."""

import os
import uuid
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from conceptx_hub.bulk.inputs import read_part
from conceptx_hub.bulk.parts import DRAFTS_FOLDER, FORMAT, Batch, Part
from conceptx_hub.bulk.plan import Columns
from conceptx_hub.errors import ConceptXError
from conceptx_hub.package_digest import package_digest
from conceptx_hub.text_files import named_encoding, naming_encoding
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate, model_digest, weights_on
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.scoring.batches import chunks
from conceptx_hub.toxicity.table_rows import flat_columns, score_cells

_ROW_GROUP_BYTES = 16 << 20


@dataclass(frozen=True)
class PartScorer:
    """All that a worker is told. Each node finds the model by its name, and digests prove it and the code the same.

    Scoring a part twice writes the same file twice, so whatever a dead worker held may go to another.
    """

    root: Path
    output: Path
    columns: Columns
    model: str | None
    digest: str
    policy: Policy | None
    device: str
    release: str = field(default_factory=package_digest)
    encoding: str | None = field(default_factory=named_encoding)

    @cached_property
    def explainer(self) -> ToxicityExplainer:
        if package_digest() != self.release:
            raise ConceptXError("A node has another release of this package. Install the same one on each.")
        folder = locate(self.model)
        if model_digest(weights_on(self.device, folder)) != self.digest:
            raise ConceptXError(f"A node has another model at '{folder}'. Install the same package and model on each.")
        scorer = ToxicityExplainer.from_pretrained(folder, device=self.device, threads=1).scorer
        return ToxicityExplainer(scorer, self.policy)

    def _with_results(self, batch: Batch) -> pa.RecordBatch:
        records = [row.flat() for rows in score_cells(self.explainer, batch.cells) for row in rows]
        for at, problem in batch.problems.items():
            records[at] |= {"status": f"not scored: {problem}", "action": "review"}
        rows = batch.rows.replace_schema_metadata({key: str(value) for key, value in FORMAT.stamp.items()})
        kinds = flat_columns(self.explainer.concepts)
        for name, column in self.columns.results.items():
            rows = rows.append_column(column, pa.array([record.get(name) for record in records], kinds[name]))
        return rows

    def _write(self, part: Part, draft: Path) -> int:
        columns, unscored = self.columns, 0
        with draft.open("wb") as file:
            batches = read_part(self.root, part, columns.text, columns.json_types)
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

    def __call__(self, part: Part) -> int | Exception:
        """Write a part's results. Return how many of its rows could not be scored, or else what went wrong."""
        drafts, path = self.output / DRAFTS_FOLDER, self.output / part.output
        if not (self.root.is_dir() and drafts.is_dir()):
            return ConceptXError(f"Every node must see '{self.root}' and '{self.output}', and one does not.")
        draft = drafts / uuid.uuid4().hex
        try:
            with naming_encoding(self.encoding):
                unscored = self._write(part, draft)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        except Exception as error:  # Another worker would meet it too, so it must not pass for this one's death.
            draft.unlink(missing_ok=True)
            return error if isinstance(error, ConceptXError | OSError) else ConceptXError(f"Scoring failed: {error!r}")
        return unscored
