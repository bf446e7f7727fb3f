"""The cases to fit on, to choose by, and to report. No passage is in two splits."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.support.cases import Case, share_of
from benchmarks.support.ragtruth import read_ragtruth
from benchmarks.support.spans import read_hotpotqa, read_xquad
from benchmarks.support.written import FOLDER, read_written


def _between(cases: Iterable[Case], low: float, high: float) -> list[Case]:
    return [case for case in cases if low <= share_of(case.passage) < high]


def read_split(data: Path, split: str) -> list[Case]:
    """`data` holds `ragtruth`, `xquad` and `hotpotqa`."""
    wrong = 3 if split == "train" else 1
    spans = [*read_xquad(data / "xquad/english.parquet", wrong), *read_hotpotqa(data / "hotpotqa/dev.parquet", wrong)]
    files = [path for path in sorted(FOLDER.glob("*.toml")) if path.name.startswith("test") == (split == "test")]
    written = [case for path in files for case in read_written(path)]
    if split == "test":
        return [*written, *_between(spans, 0.7, 1), *read_ragtruth(data / "ragtruth/test.parquet")]
    ragtruth = read_ragtruth(data / "ragtruth/validation.parquet")
    if split == "validation":
        return [*_between(written, 0.9, 1), *_between(spans, 0.45, 0.7), *_between(ragtruth, 0.7, 1)]
    return [*_between(written, 0, 0.9), *_between(spans, 0, 0.45), *_between(ragtruth, 0, 0.7)]
