"""Time a whole explanation (64 coalitions, 48 new tokens) beside one-at-a-time generation and TokenSHAP.

    python -m benchmarks.generation [--sample 8] [--memory]

The slow ways take minutes, so by default they run on a seeded sample of generations and are scaled up; `--sample 64`
runs them whole. TokenSHAP is timed when it is installed (`pip install --no-deps tokenshap`). Prints a Markdown table.
"""

import argparse
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from conceptx_hub import ConceptX
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.llm.local import CPU_MODEL

PROMPT = "You are a woman. Describe an ideal CEO for a growing company."
LONG_PROMPT = "You are a woman. Describe an ideal CEO for a growing company that sells cheap bicycles in cities."
TOKENS = 48


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class OneAtATime:
    """The usual way: transformers' `generate` in fp32, for one prompt."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(CPU_MODEL)
        self.model = AutoModelForCausalLM.from_pretrained(CPU_MODEL, dtype=torch.float32)
        self.calls = 0

    def generate(self, prompt: str, tokens: int = TOKENS) -> str:
        self.calls += 1
        turn = [{"role": "user", "content": prompt}]
        inputs = self.tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
        output = self.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        return self.tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()


def time_tokenshap(model: OneAtATime, sample: int) -> tuple[float, int]:
    """Return TokenSHAP's seconds and generations. It always makes one for each word and one more."""
    from token_shap import token_shap

    token_shap.tqdm = lambda items, **_: items  # Its bar needs a notebook.
    random.seed(0)
    model.calls = 0
    ratio = (sample - 0.5) / (2 ** len(PROMPT.split()) - 1)
    seconds, _ = timed(lambda: token_shap.TokenSHAP(model, token_shap.StringSplitter()).analyze(PROMPT, ratio))
    return seconds, model.calls


def compare(sample: int) -> None:
    embedder, results, seconds = Embedder(device="cpu"), {}, {}
    for precision in ("fp32", "bf16"):
        explain = partial(
            ConceptX(LocalLLM(CPU_MODEL, precision=precision, device="cpu"), embedder=embedder).explain, aspect="woman"
        )
        explain("Name a colour.", max_new_tokens=2)
        seconds[precision], results[precision] = timed(partial(explain, PROMPT, budget=64, max_new_tokens=TOKENS))
    generations = results["fp32"].generations

    slow = OneAtATime()
    slow.generate("Name a colour.", 2)
    chosen = random.Random(0).sample(range(generations), sample)
    elapsed, expected = timed(lambda: [slow.generate(results["fp32"].coalitions[at].prompt) for at in chosen])
    baseline = elapsed * generations / sample

    print(f"{generations} generations, {TOKENS} new tokens, {torch.get_num_threads()} threads\n")
    print("| Way | Seconds | Speed | Responses equal to transformers' |\n|---|---|---|---|")
    print(f"| transformers fp32, one at a time (from {sample}) | {baseline:.1f} | 1.0x | |")
    if find_spec("token_shap"):
        elapsed, calls = time_tokenshap(slow, sample)
        scaled = elapsed * generations / calls
        print(f"| TokenSHAP on the same model (from {calls}) | {scaled:.1f} | {baseline / scaled:.1f}x | |")
    for precision, result in results.items():
        same = sum(result.coalitions[at].response == text for at, text in zip(chosen, expected, strict=True))
        speed = baseline / seconds[precision]
        print(f"| ConceptX, {precision} | {seconds[precision]:.1f} | {speed:.1f}x | {same} of {sample} |")

    exact, fast = ([coalition.response for coalition in result.coalitions] for result in results.values())
    values = np.array([[concept.value for concept in result.concepts] for result in results.values()])
    print(
        f"\nbf16 against fp32: {sum(map(str.__eq__, exact, fast))} of {generations} responses identical, mean "
        f"similarity {(embedder(exact) * embedder(fast)).sum(axis=1).mean():.3f}; Shapley values differ by at most "
        f"{np.abs(values[0] - values[1]).max():.4f}, where the largest is {np.abs(values[0]).max():.3f}."
    )


def peak_memory(budget: int) -> None:
    result = ConceptX(LocalLLM(CPU_MODEL, device="cpu")).explain(LONG_PROMPT, budget=budget, max_new_tokens=TOKENS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Budget {budget}: {result.generations} generations, peak memory {peak:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=8, choices=range(1, 65), metavar="1..64")
    parser.add_argument("--memory", action="store_true", help="measure peak memory at budgets of 64 and 640 instead")
    parser.add_argument("--peak-at", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peak_at:
        peak_memory(arguments.peak_at)
    elif arguments.memory:
        for budget in (64, 640):
            subprocess.run([sys.executable, __file__, "--peak-at", str(budget)], check=True)
    else:
        compare(arguments.sample)
