"""RAGTruth's replies (Niu et al., 2024) as chats, with the stretches that its annotators marked as unsupported."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

_REQUESTS = {"summary": "Summarise this article.", "data2txt": "Write an overview of this business."}


class Reply(NamedTuple):
    id: int
    task: str
    source: str
    question: str
    text: str
    marked: list[tuple[int, int]]

    @property
    def messages(self) -> list[dict[str, Any]]:
        parts = [{"type": "text", "text": self.source, "origin": "document"}, {"type": "text", "text": self.question}]
        return [{"role": "user", "content": parts}, {"role": "assistant", "content": self.text}]

    def is_marked(self, start: int, end: int) -> bool:
        # A mark often takes in the stop or space beside it.
        return any(first < end - 1 and start + 1 < last for first, last in self.marked)


def read_replies(path: Path) -> list[Reply]:
    """Read a Parquet file with `task`, `source`, `question`, `text` and JSON `spans`."""
    return [
        Reply(
            number,
            row.task,
            row.source,
            _REQUESTS.get(row.task, row.question),
            row.text,
            [(span["start"], span["end"]) for span in json.loads(row.spans)],
        )
        for number, row in enumerate(pd.read_parquet(path).itertuples())
    ]
