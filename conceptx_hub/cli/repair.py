"""`conceptx repair`"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.cli.options import LabelOptions, Seed, Threshold
from conceptx_hub.files import require_new_folder


@dataclass
class RepairOptions:
    model: Annotated[str | None, typer.Option(help="The model that was audited, unless it is a shipped one.")] = None
    pool: Annotated[list[str] | None, typer.Option(help="More labelled rows in which to find sentences.")] = None
    test: Annotated[list[str] | None, typer.Option(help="More labelled rows on which to judge the repair.")] = None
    sentences: Annotated[int, typer.Option(min=1, help="The most counter-examples of each class to add.")] = 1000
    rows: Annotated[int, typer.Option(min=1, help="Training rows to mix with the added sentences.")] = 1500
    seed: Seed = 0


def _advice(outcomes: Collection[str], output: Path) -> str:
    clear = set(outcomes) - {"unclear"}
    if clear == {"better"}:
        return f"Use it with --model {output}"
    if clear == {"worse"}:
        return "Do not use it: the original is better."
    if clear:
        return "It gains in one place and loses in another. Keep the original, unless only the gain matters to you."
    return "Keep the original: these rows do not show the repair to be better."


def repair(
    audit: Annotated[Path, typer.Argument(help="The folder that `conceptx audit` wrote.")],
    train: Annotated[str, typer.Option(help="Labelled training data: a file, folder or Hub dataset.")],
    output: Annotated[Path, typer.Option(help="A new folder for the repaired pair and the comparison.")],
    labels: LabelOptions,
    helper: LlmOptions,
    options: RepairOptions,
    policy: Annotated[
        Path | None, typer.Option(help="The policy that you run the model with, for the comparison.")
    ] = None,
    threshold: Threshold = None,
) -> None:
    """Retrain a pair around an audit's words, and compare it with the original.

    Run it again to resume after an interruption. With --llm, an LLM writes more sentences.
    """
    require_new_folder(output)

    from conceptx_hub.adapting.repair.inputs import plan_repair
    from conceptx_hub.adapting.repair.repairing import repair_pair
    from conceptx_hub.cli.comparisons import print_compared
    from conceptx_hub.toxicity.policy import chosen_policy

    rules = chosen_policy(policy, threshold)
    plan = plan_repair(audit, train, helper.open if helper.named else None, **vars(options), **vars(labels))
    if rules:
        rules.applied_to(plan.pair.manifest)  # One that does not fit is refused now, and not after the training.
    if not (judged := repair_pair(plan, output, rules)):
        return
    for name, (comparison, notes) in judged.tests.items():
        print_compared(f"The original and the repair, on {name}", comparison, "the repair")
        typer.echo("\n".join([*notes, ""]))
    outcomes = {comparison.outcome for comparison, _ in judged.tests.values()}
    if judged.forgotten:
        typer.echo(f"Warning: {judged.forgotten}")
        outcomes.add("worse")
    advice = _advice(outcomes, output)
    if rules and rules.calibration:
        advice += (
            "\nThe repair was judged at its own thresholds, since your policy's suit only the original. Before any "
            f"switch, run `conceptx calibrate --model {output}` on a copy of the policy, and then `conceptx compare`."
        )
    typer.echo(f"Wrote the repaired pair and repair.json to {output}. {advice}", err=True)
