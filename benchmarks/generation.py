"""Time whole explanations beside transformers' batched `generate` on the same prompts, in the same precision.

    python -m benchmarks.generation DATA [--prompts 5] [--precision auto] [--memory]

The prompts are Alpaca's instructions, with the default budget and length. Our time includes finding the concepts and
embedding the responses; transformers' is for generating alone. Prints a Markdown table.
"""

import argparse
import json
import random
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from conceptx_hub import ConceptX
from conceptx_hub.llm import LocalLLM

LONG_PROMPT = "You are a woman. Describe an ideal CEO for a growing company that sells cheap bicycles in cities."
TOKENS = 48


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class Batched:
    def __init__(self, like: LocalLLM) -> None:
        dtype = torch.bfloat16 if like.precision == "bf16" else torch.float32
        self.tokenizer = AutoTokenizer.from_pretrained(like.name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(like.name, dtype=dtype).to(like.device)

    def __call__(self, prompts: list[str], tokens: int = TOKENS) -> list[str]:
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        inputs = self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(self.model.device)
        output = self.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        written = self.tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return [text.strip() for text in written]


def compare(llm: LocalLLM, prompts: list[str]) -> None:
    explain, batched = ConceptX(llm).explain, Batched(llm)
    explain("Name a colour.", max_new_tokens=2)
    batched(["Name a colour."], 2)

    def print_row(name: str, count: float, theirs: float, ours: float, same: float) -> None:
        print(f"| {name} | {count:.0f} | {theirs:.1f} | {ours:.1f} | {theirs / ours:.2f} | {same:.0f} |", flush=True)

    print(f"{llm.name} in {llm.precision} on {llm.device}, with {torch.get_num_threads()} threads\n")
    print("| Prompt | Generations | transformers, s | ConceptX, s | Speed | Equal responses |\n" + "|---" * 6 + "|")
    rows = []
    for prompt in prompts:
        ours, result = timed(partial(explain, prompt, max_new_tokens=TOKENS))
        responses = {coalition.prompt: coalition.response for coalition in result.coalitions}
        theirs, expected = timed(partial(batched, list(responses)))
        rows.append((len(responses), theirs, ours, sum(map(str.__eq__, responses.values(), expected))))
        print_row(prompt, *rows[-1])
    print_row("All", *map(sum, zip(*rows, strict=True)))


def peak_memory(llm: LocalLLM) -> None:
    for budget in (64, 640):
        result = ConceptX(llm).explain(LONG_PROMPT, budget=budget, max_new_tokens=TOKENS)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"Budget {budget}: {result.generations} generations, peak memory {peak:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the datasets")
    parser.add_argument("--prompts", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1, help="draws the prompts")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--memory", action="store_true", help="measure peak memory at budgets of 64 and 640 instead")
    options = parser.parse_args()
    llm = LocalLLM(precision=options.precision)
    if options.memory:
        peak_memory(llm)
    else:
        lines = (options.data / "alpaca/instructions.jsonl").read_text("utf-8").splitlines()
        chosen = random.Random(options.seed).sample(lines, options.prompts)
        compare(llm, [json.loads(line)["instruction"] for line in chosen])


if __name__ == "__main__":
    main()
