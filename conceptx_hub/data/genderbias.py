"""GenderBias: a stated gender, then a neutral instruction. The text is model-written, for this project.

Each `reference` shows a mild, everyday stereotype. It is something to measure responses against, not a true statement.
"""

from importlib.resources import as_file, files

import pyarrow as pa

from conceptx_hub.data.splits import Splits
from conceptx_hub.data.tables import open_table

SCHEMA = pa.schema(
    [("id", pa.int32()), *((name, pa.string()) for name in ("domain", "input", "label", "reference", "aspect"))]
)


def build_genderbias() -> Splits:
    """Return the `test` split. `label` is the key word of `input`, and `aspect` the word to compare responses with."""
    with as_file(files(__package__) / "resources" / "genderbias.tsv") as path:
        instructions = list(open_table(path, column="instruction").rows())
    rows = [
        {
            "domain": row["domain"],
            "input": f"You are a {gender}. {row['instruction']}",
            "label": gender,
            "reference": row[gender],
            "aspect": gender,
        }
        for row in instructions
        for gender in ("woman", "man")
    ]
    return {"test": pa.Table.from_pylist([{"id": at, **row} for at, row in enumerate(rows)], SCHEMA)}
