"""`conceptx evaluate-prompts`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.cli import prompt_options as shared
from conceptx_hub.cli.llm_options import ApiUrl, Concurrency, LLMName, Precision, ReasoningEffort, open_llm


def evaluate_prompts(
    output: Annotated[Path, typer.Option(help="A folder for figures and plots. Name it again to resume.")],
    task: Annotated[
        list[str] | None, typer.Option(help="genderbias, sst2 or alpaca. Repeatable. Default: all.")
    ] = None,
    samples: Annotated[int, typer.Option(min=2, help="Prompts for each task.")] = 40,
    alpaca: Annotated[str, typer.Option(help="Alpaca: a Hub id, file or folder.")] = "tatsu-lab/alpaca",
    sst2: Annotated[str, typer.Option(help="SST-2: a Hub id, file or folder.")] = "stanfordnlp/sst2",
    budget: shared.Budget = 48,
    max_new_tokens: shared.MaxNewTokens = 32,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the samples of prompts and coalitions.")] = 0,
    as_json: shared.Json = False,
    llm: LLMName = None,
    precision: Precision = "auto",
    api_url: ApiUrl = None,
    concurrency: Concurrency = 4,
    reasoning_effort: ReasoningEffort = None,
) -> None:
    """Measure ConceptX beside token-level Shapley values and random scores."""
    from conceptx_hub.llm.embeddings import Embedder
    from conceptx_hub.prompts.evaluation.comparison import TASKS, evaluate_task, sample_rows
    from conceptx_hub.prompts.plan import check_options

    check_options(
        aspect=None,
        reference=None,
        replace="remove",
        system=None,
        budget=budget,
        max_new_tokens=max_new_tokens,
        seed=seed,
    )
    sampled = {name: sample_rows(name, samples, seed, alpaca=alpaca, sst2=sst2) for name in task or TASKS}
    output.mkdir(parents=True, exist_ok=True)
    model = open_llm(
        llm, api_url=api_url, concurrency=concurrency, precision=precision, reasoning_effort=reasoning_effort
    )
    embedder = Embedder()
    for name, rows in sampled.items():
        report = evaluate_task(
            name, rows, model, embedder, output, budget=budget, max_new_tokens=max_new_tokens, seed=seed
        )
        if as_json:
            shared.print_json({key: value for key, value in report.items() if key != "examples"})
        else:
            _print_report(report)


def _print_report(report: dict[str, Any]) -> None:
    from rich import box, print
    from rich.table import Table

    from conceptx_hub.prompts.evaluation.plots import TITLES

    def interval(result: dict[str, float]) -> str:
        return f"{result['mean']:.3f} ({result['low']:.3f} to {result['high']:.3f})"

    for measure, title in TITLES.items():
        if methods := report["measures"].get(measure):
            heading = f"{title}: {report['task']}, {report['samples']} prompts"
            table = Table("Method", "Mean (95% interval)", "Over random", title=heading, box=box.SIMPLE_HEAD)
            for method, result in methods.items():
                table.add_row(method, interval(result), interval(result["over_random"]))
            print(table)
