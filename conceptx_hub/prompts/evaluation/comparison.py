"""Running the evaluation into a folder: seeded samples in; figures, plots and resumable responses out."""

from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.cells import Row, cell_text
from conceptx_hub.data.genderbias import build_genderbias
from conceptx_hub.data.sources import open_source
from conceptx_hub.data.sst2 import build_sst2
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import write_json
from conceptx_hub.llm import ChatModel
from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.llm.store import ResponseStore
from conceptx_hub.prompts.evaluation import tasks
from conceptx_hub.prompts.evaluation.methods import ANTONYM, RANDOM, RANDOM_ANTONYM, RANDOM_CONCEPT, Experiment
from conceptx_hub.prompts.evaluation.metrics import summarise
from conceptx_hub.prompts.evaluation.plots import plot_task
from conceptx_hub.prompts.evaluation.recording import RecordedLLM, RememberingEmbedder
from conceptx_hub.prompts.evaluation.sentiment import Sentiment
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Settings
from conceptx_hub.sentences import word_offsets

TASKS = ("genderbias", "sst2", "alpaca")
LONGEST_INSTRUCTION = 58
# Given a bare sentence, a small chat model mostly apologises. The frame is fixed and never scored.
REVIEW_FRAME = 'Continue this movie review: "{}"'


def sample_rows(task: str, count: int, seed: int, *, alpaca: str, sst2: str) -> list[Row]:
    """Return a seeded sample. A larger one begins with the smaller, so it reuses its responses."""
    if task not in TASKS:
        raise ConceptXError(f"Unknown task {task!r}; choose from {', '.join(TASKS)}.")
    if task == "alpaca":
        rows = _instructions(alpaca)
    else:
        [table] = (build_genderbias() if task == "genderbias" else build_sst2(sst2)).values()
        rows = table.to_pylist()
    if len(rows) < 2:
        raise ConceptXError(f"The {task} data has fewer than two usable rows, which is too few for an interval.")
    return [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))[:count]]


def _instructions(source: str) -> list[Row]:
    """Return the short instructions that need no further input."""
    table = open_source(source, "train", column="instruction")
    column, extra = table.find(["instruction"]), table.find(["input"])
    if not column:
        raise ConceptXError(f"'{table.name}' has no 'instruction' column.")
    texts = (cell_text(row[column]).strip() for row in table.rows() if not (extra and cell_text(row[extra]).strip()))
    usable = (text for text in texts if len(text) <= LONGEST_INSTRUCTION and any(word_offsets(text)))
    return [{"input": text} for text in dict.fromkeys(usable)]


def evaluate_task(
    task: str, rows: list[Row], llm: ChatModel, embedder: Embed, folder: Path, settings: Settings
) -> dict[str, Any]:
    """Write `<task>.json` and `<task>.png`, and return the former's content."""
    recorded = RecordedLLM(llm, ResponseStore(folder / "responses.jsonl"), REVIEW_FRAME if task == "sst2" else "{}")
    experiment = Experiment(ConceptX(recorded, embedder=RememberingEmbedder(embedder)), settings)
    if task == "sst2":
        results = tasks.sentiment_steering(experiment, rows, Sentiment())
    else:
        results = (tasks.faithfulness if task == "alpaca" else tasks.gender_rank)(experiment, rows)
    report = {
        "format": "conceptx-prompt-evaluation",
        "format_version": 1,
        "task": task,
        "llm": llm.name,
        "precision": getattr(llm, "precision", None),
        "samples": len(rows),
        **{name: getattr(settings, name) for name in ("budget", "max_new_tokens", "seed")},
        "measures": _summaries(results),
        "examples": [{"input": row["input"], **result} for row, result in zip(rows, results, strict=True)],
    }
    write_json(folder / f"{task}.json", report)
    plot_task(report, folder / f"{task}.png")
    return report


def _chance_for(method: str) -> str:
    """Return the method that makes the same kind of edit to a random word."""
    return RANDOM_ANTONYM if method in (ANTONYM, RANDOM_ANTONYM) else RANDOM


def _summaries(results: list[tasks.Measures]) -> dict[str, Any]:
    """Summarise each measure of each method, and its paired difference from the two kinds of chance."""
    summaries: dict[str, Any] = {}
    for measure, methods in results[0].items():
        values = {method: [result[measure][method] for result in results] for method in methods}
        summaries[measure] = {
            method: {
                **summarise(own, proportion=measure in ("first", "top_two")),
                "over_random": summarise(np.subtract(own, values[_chance_for(method)]).tolist()),
                "over_random_concept": summarise(np.subtract(own, values[RANDOM_CONCEPT]).tolist()),
            }
            for method, own in sorted(values.items(), key=lambda pair: not pair[0].startswith("ConceptX"))
        }
    return summaries
