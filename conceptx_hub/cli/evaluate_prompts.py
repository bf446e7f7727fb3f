"""`conceptx evaluate-prompts`."""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import BusyLlmOptions
from conceptx_hub.cli.options import AsJson, MaxNewTokens, print_json


def evaluate_prompts(
    output: Annotated[Path, typer.Option(help="A folder for figures and plots. Name it again to resume.")],
    model: BusyLlmOptions,
    task: Annotated[
        list[str] | None, typer.Option(help="genderbias, sst2 or alpaca. Repeatable. Default: all.")
    ] = None,
    samples: Annotated[int, typer.Option(min=2, help="Prompts for each task.")] = 40,
    alpaca: Annotated[str, typer.Option(help="Alpaca: a Hub id, file or folder.")] = "tatsu-lab/alpaca",
    sst2: Annotated[str, typer.Option(help="SST-2: a Hub id, file or folder.")] = "stanfordnlp/sst2",
    budget: Annotated[int, typer.Option(help="The most generations for one explanation.")] = 48,
    max_new_tokens: MaxNewTokens = 32,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the samples of prompts and coalitions.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Measure ConceptX beside token-level Shapley values and random scores."""
    from conceptx_hub.cli.figures import print_prompt_report
    from conceptx_hub.llm.embeddings import Embedder
    from conceptx_hub.prompts.evaluation.comparison import TASKS, evaluate_task, sample_rows
    from conceptx_hub.prompts.plan import Settings

    settings = Settings(budget=budget, max_new_tokens=max_new_tokens, seed=seed)
    sampled = {name: sample_rows(name, samples, seed, alpaca=alpaca, sst2=sst2) for name in task or TASKS}
    output.mkdir(parents=True, exist_ok=True)
    llm, embedder = model.open(), Embedder()
    for name, rows in sampled.items():
        report = evaluate_task(name, rows, llm, embedder, output, settings)
        if as_json:
            print_json({key: value for key, value in report.items() if key != "examples"})
        else:
            print_prompt_report(report)
