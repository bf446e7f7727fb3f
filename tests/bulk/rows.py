"""Rows to score, and a model that scores thousands of them in a second."""

import json
import random

import pyarrow as pa
from pyarrow import parquet

from tests.conftest import ROOT

MODEL = ROOT / "tests/stored/55581d4/fp32"
WORDS = ["So", "the", "river", "was", "calm", "idiot", "rubbish", "café", "🙂"]


def make_rows(count, first=0):
    rng = random.Random(first)
    return [{"id": first + at, "text": " ".join(rng.choices(WORDS, k=rng.randint(1, 12)))} for at in range(count)]


def save(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        parquet.write_table(pa.Table.from_pylist(rows), path, **options)
    else:
        with pa.output_stream(path) as file:
            file.write("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    return path


def read_output(folder):
    return parquet.read_table(folder).sort_by("id").to_pylist()
