"""Check that a GPU gives the CPU's answers, and time the work that the page books one for.

    python -m benchmarks.gpu [--device cuda] [--llm MODEL]

Prints two Markdown tables. The last two requests timed are about the largest that the page accepts.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.local import CPU_MODEL, GPU_MODEL
from conceptx_hub.llm.messages import Turn

SENTENCES = read_sentences("everyday")
REPLY = "The train leaves at nine, and a ticket costs twelve euros."


def seconds(work: Callable[[], Any]) -> float:
    """Every result comes back to the CPU, so the GPU has finished by then."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def chats_without_one(sentences: int, versions: int) -> list[list[Turn]]:
    kept = np.resize(SENTENCES, sentences)
    dropped = np.linspace(0, sentences - 1, versions).astype(int)
    return [[Turn("user", " ".join(np.delete(kept, at)))] for at in dropped]


def answers(device: str) -> dict[str, np.ndarray]:
    results = ToxicityExplainer.from_pretrained(device=device).explain(SENTENCES[:16] + read_sentences("rude")[:16])
    llm = LocalLLM(CPU_MODEL, precision="fp32", device=device)
    scorer, chats = llm.scorer(), chats_without_one(12, 6)
    reply = scorer.encode(REPLY).ids
    return {
        "Toxicity": np.array([one.toxicity for one in results]),
        "Concept Gradients": np.array([[concept.gradient for concept in one.concepts.values()] for one in results]),
        "A reply's log-probabilities": scorer.score(chats, reply, len(reply)),
        "Its attention to a source": scorer.read(chats[0], reply, [(0, 0, 40)])[1],
        "Responses": np.array(llm(SENTENCES[:8], max_new_tokens=16)),
    }


def compare(device: str) -> None:
    here, there = answers("cpu"), answers(device)
    print("| In fp32 | Largest difference from the CPU | Largest value |\n|---|---|---|")
    responses = here.pop("Responses") == there.pop("Responses")
    for name, values in here.items():
        print(f"| {name} | {np.abs(values - there[name]).max():.1e} | {np.abs(values).max():.2g} |")
    print(f"\n{responses.sum()} of {len(responses)} responses are equal.\n", flush=True)


def time_requests(device: str, model: str) -> None:
    explainer, llm = ToxicityExplainer.from_pretrained(device=device), LocalLLM(model, device=device)
    scorer, comments = llm.scorer(), [f"{one} {other}" for one in SENTENCES[:32] for other in SENTENCES[:32]]
    reply, long_chats = scorer.encode(REPLY).ids, chats_without_one(400, 20)
    long_prompts = [f"{number} {' '.join(SENTENCES)}"[:2000] for number in range(128)]
    tokens = sum(map(scorer.count_tokens, long_chats))
    jobs: dict[str, Callable[[], Any]] = {
        f"Explain {len(comments):,} comments of two sentences": lambda: explainer.explain(comments),
        "64 responses of 48 tokens, to two sentences each": lambda: llm(comments[:64], max_new_tokens=48),
        "128 responses of 128 tokens, to 2,000 characters each": lambda: llm(long_prompts, max_new_tokens=128),
        f"Score a reply in 20 chats, {tokens:,} tokens in all": lambda: scorer.score(long_chats, reply, len(reply)),
    }
    print(f"| With {llm.name} in {llm.precision} | First time, s | Again, s |\n|---|---|---|")
    for name, job in jobs.items():
        print(f"| {name} | {seconds(job):.1f} | {seconds(job):.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--llm", default=GPU_MODEL)
    arguments = parser.parse_args()
    compare(arguments.device)
    time_requests(arguments.device, arguments.llm)
