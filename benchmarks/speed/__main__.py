"""Time each feature through each interface, on a small and a large input. Prints Markdown tables.

    python -m benchmarks.speed DATA [--only score,audit,explain,steer,trace,odd] [--model M] [--seed 1]

Every interface but the command is warm: it has loaded its models, and done the same work on another input.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.servers import serving
from benchmarks.speed.interfaces import Command, GradioClient, Library, Service
from benchmarks.speed.jobs import Job, jobs
from benchmarks.speed.odd_texts import odd_text_rows
from benchmarks.speed.page import Page
from conceptx_hub import ToxicityExplainer
from scripts.chromium import launch_chromium

FEATURES = ("score", "audit", "explain", "steer", "trace")


def seconds(interface: Any, feature: str, given: Any) -> float:
    work = partial(getattr(interface, feature), given)
    if isinstance(interface, Page):
        work = work()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def interface_rows(data: Path, features: list[str], model: str | None, seed: int) -> Iterator[list[str]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        service, page = (stack.enter_context(serving(command, model))[0] for command in ("api", "serve"))
        interfaces = {
            "Library": Library(model),
            "Command": Command(model, folder),
            "Service": Service(service),
            "Gradio client": GradioClient(page),
            "Page": Page(launch_chromium(stack.enter_context(sync_playwright())), page, folder),
        }
        warm_ups = {job.feature: job.inputs[0] for job in reversed(jobs(data, folder, seed + 1))}

        def cell(interface: Any, job: Job) -> str:
            if not hasattr(interface, job.feature):
                return ""
            if not isinstance(interface, Command) and (interface, job.feature) not in warmed:
                seconds(interface, job.feature, warm_ups[job.feature])
                warmed.add((interface, job.feature))
            return f"{median(seconds(interface, job.feature, given) for given in job.inputs):#.2g}".rstrip(".")

        warmed: set[tuple[Any, str]] = set()
        yield ["Seconds to", *interfaces]
        for job in jobs(data, folder, seed):
            if job.feature in features:
                yield [job.title, *(cell(interface, job) for interface in interfaces.values())]


def print_table(rows: Iterable[list[str]]) -> None:
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", *([] if number else ["|---" * len(row) + "|"]), sep="\n", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the datasets")
    parser.add_argument("--only", type=lambda names: names.split(","), default=[*FEATURES, "odd"])
    parser.add_argument("--model", help="a toxicity model for every interface; by default, each one's own")
    parser.add_argument("--seed", type=int, default=1, help="draws the inputs")
    options = parser.parse_args()
    if features := [name for name in options.only if name in FEATURES]:
        print_table(interface_rows(options.data, features, options.model, options.seed))
    if "odd" in options.only:
        print_table(odd_text_rows(options.data, ToxicityExplainer.from_pretrained(options.model)))


if __name__ == "__main__":
    main()
