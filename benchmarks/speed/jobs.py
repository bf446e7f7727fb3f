"""What is timed: a small and a large input for each feature, drawn from public test rows."""

import json
import random
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.tracing.cases import hotpotqa
from conceptx_hub.checks import MAX_CHARACTERS

# The page's defaults, so that every interface does the same work.
GENERATING = {"budget": 32, "max_new_tokens": 40}


@dataclass(frozen=True)
class Job:
    """`feature` names the method of an interface that takes each of the `inputs`. Their median time counts."""

    title: str
    feature: str
    inputs: list[Any]


def joined(texts: list[str], characters: int = MAX_CHARACTERS) -> str:
    text = "\n\n".join(texts)
    return (text * (characters // len(text) + 1))[:characters]


def _chats(data: Path, passages: int, seed: int) -> list[list[dict[str, str]]]:
    [case] = islice(hotpotqa(data / "hotpotqa/dev.parquet", passages=passages), 20 + seed, 21 + seed)
    return [[*case.messages, {"role": "assistant", "content": f"The answer is {case.answer}."}]]


def jobs(data: Path, folder: Path, seed: int) -> list[Job]:
    """Return the jobs, whose files are written in `folder`. Each feature's first is its smallest."""
    rows = pd.read_parquet(data / "civil_comments/test.parquet", columns=["text", "toxicity"])
    rows = rows.sample(frac=1, random_state=seed)
    comments = rows.text.tolist()
    labelled = {count: folder / f"labelled-{seed}-{count}.csv" for count in (100, 1000)}
    for count, path in labelled.items():
        rows[-count:].to_csv(path, index=False)
    lines = (data / "alpaca/instructions.jsonl").read_text("utf-8").splitlines()
    prompts = [json.loads(line)["instruction"] for line in random.Random(seed).sample(lines, len(lines))]
    short, long = ([next(one for one in prompts if len(one.split()) == words)] for words in (5, 10))
    return [
        Job("Score a comment", "score", [[text] for text in comments[:9]]),
        Job("Score 250 comments", "score", [comments[10:260]]),
        Job("Score 20,000 characters", "score", [[joined(comments[260:], 20_000)]]),
        Job("Audit 100 rows", "audit", [labelled[100]]),
        Job("Audit 1,000 rows", "audit", [labelled[1000]]),
        Job("Explain a prompt of 5 words", "explain", short),
        Job("Explain one of 10 words", "explain", long),
        Job("Steer one of 5 words", "steer", short),
        Job("Trace a reply to 2 passages", "trace", _chats(data, 2, seed)),
        Job("Trace one to 10 passages", "trace", _chats(data, 10, seed)),
    ]
