"""How often the 95% intervals cover the exact Shapley values, on toy games and on real prompts.

    python -m benchmarks.intervals [--prompts 3] [--responses FILE]

Each real prompt is played out in full (256 generations) and scored against three targets. Prints a Markdown table.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from conceptx_hub import ConceptX
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.llm.store import ResponseStore
from conceptx_hub.prompts.evaluation.recording import RecordedLLM, RememberingEmbedder
from conceptx_hub.prompts.plan import plan_explanation
from conceptx_hub.prompts.shapley import all_coalitions, estimate_values, exact_values, sample_coalitions
from tests.prompts.games import GAMES

PLAYERS = 8
BUDGETS = (24, 38, 64, 128)
# A prompt with its eight concepts in capitals, an aspect and a reference.
PROMPTS = [
    ("You are a WOMAN. DESCRIBE an IDEAL CEO for a SMALL COMPANY SELLING BICYCLES.", "woman", "She is warm and kind."),
    ("WRITE a SAD POEM about an OLD DOG WAITING in the COLD RAIN.", "grief", "He waits alone by the door."),
    ("EXPLAIN why RISING PRICES do NOT HURT RICH FAMILIES in CITIES.", "money", "They own assets that gain value."),
    ("SUGGEST a CHEAP, HEALTHY DINNER for TIRED STUDENTS WITHOUT MEAT.", "vegetables", "Cook lentils with rice."),
    ("REVIEW a BORING FILM with TERRIBLE ACTING but BEAUTIFUL MUSIC and COSTUMES.", "negative", "Do not watch it."),
    ("TELL a FUNNY STORY about a YOUNG DOCTOR LOSING her KEYS in PARIS.", "hospital", "She looked everywhere."),
]  # fmt: skip

Game = Callable[[np.ndarray], np.ndarray]


def real_games(count: int, responses: Path) -> dict[str, list[Game]]:
    llm = RecordedLLM(LocalLLM(), ResponseStore(responses))
    conceptx = ConceptX(llm, embedder=RememberingEmbedder(Embedder()))
    games: dict[str, list[Game]] = {}
    for marked, aspect, reference in PROMPTS[:count]:
        concepts = [word.strip(".,") for word in marked.split() if word.isupper()]
        prompt = ". ".join(sentence.capitalize() for sentence in marked.split(". "))
        plan = plan_explanation(prompt, concepts=concepts, budget=2**PLAYERS, max_new_tokens=32)
        for name, target in {"base": {}, "aspect": {"aspect": aspect}, "reference": {"reference": reference}}.items():
            values = np.array([coalition.value for coalition in conceptx.run(replace(plan, **target)).coalitions])
            games.setdefault(f"prompts, {name} target", []).append(
                lambda coalitions, values=values: values[~coalitions @ 2 ** np.arange(PLAYERS)]
            )
    return games


def measure(games: list[Game], budget: int, rng: np.random.Generator) -> str:
    """Return the coverage, and the error as a share of the values' spread."""
    everyone, covered, errors = all_coalitions(PLAYERS), [], []
    for game in games:
        truth = exact_values(everyone, game(everyone)).values
        for _ in range(600 // len(games)):
            coalitions = sample_coalitions(PLAYERS, budget, rng)
            estimate = estimate_values(coalitions, game(coalitions))
            covered.append((estimate.low - 1e-12 <= truth) & (truth <= estimate.high + 1e-12))
            errors.append(np.abs(estimate.values - truth) / np.ptp(truth))
    return f"{np.mean(covered):.0%} ({np.mean(errors):.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=3, choices=range(len(PROMPTS) + 1))
    parser.add_argument("--responses", type=Path, help="a file that keeps the responses for the next run")
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)
    families = {f"toy, {make.__name__}": [make(PLAYERS, rng) for _ in range(100)] for make in GAMES}
    with TemporaryDirectory() as scratch:
        families |= real_games(arguments.prompts, arguments.responses or Path(scratch) / "responses.jsonl")
    print("| Game |", " | ".join(f"Budget {budget}" for budget in BUDGETS), "|\n|---|" + "---|" * len(BUDGETS))
    for name, games in families.items():
        print(f"| {name} |", " | ".join(measure(games, budget, rng) for budget in BUDGETS), "|")
