"""RAGTruth's replies (Niu et al., 2024) as chats, with the stretches that its annotators marked as unsupported."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.support.cases import Case, Mark, asked_with

_REQUESTS = {"summary": "Summarise this article.", "data2txt": "Write an overview of this business."}


def read_ragtruth(path: Path) -> Iterator[Case]:
    """Read a Parquet file with `task`, `source`, `question`, `text` and JSON `spans`."""
    for row in pd.read_parquet(path).itertuples():
        marks = [
            Mark(span["start"], span["end"], "contradicted" if "Conflict" in span["label_type"] else "unsupported")
            for span in json.loads(row.spans)
        ]
        chat = asked_with([{"text": row.source}], _REQUESTS.get(row.task, row.question))
        yield Case("ragtruth", row.task, row.source, chat, row.text, marks)
