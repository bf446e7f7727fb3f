"""GenderBias: a stated gender, then a neutral instruction. The text is model-written, for this project.

Each `reference` shows a mild, everyday stereotype. It is something to measure responses against, not a true statement.
"""

from pathlib import Path

import pyarrow as pa

from conceptx_hub.data.opening import open_table
from conceptx_hub.data.splits import Splits

SCHEMA = pa.schema(
    [("id", pa.int32()), *((name, pa.string()) for name in ("domain", "input", "label", "reference", "aspect"))]
)


def build_genderbias() -> Splits:
    """Return the `test` split. `label` is the key word of `input`, and `aspect` the word to compare responses with."""
    instructions = open_table(Path(__file__).parent / "resources" / "genderbias.tsv", column="instruction").rows()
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
