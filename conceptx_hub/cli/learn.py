"""`conceptx learn`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import LabelOptions, Split, Threshold
from conceptx_hub.files import require_new_folder


def learn(
    data: Annotated[list[str], typer.Argument(help="Labelled files, such as the service's feedback, oldest first.")],
    output: Annotated[Path, typer.Option(help="A new folder for the model.")],
    labels: LabelOptions,
    model: Annotated[
        str | None, typer.Option(help="The model that you run now. Default: the policy's, or multilingual.")
    ] = None,
    policy: Annotated[Path | None, typer.Option(help="The policy that you run it with.")] = None,
    threshold: Threshold = None,
    split: Split = "train",
) -> None:
    """Teach a model your forum's verdicts, in seconds. It is written only if it does better on rows held out."""
    require_new_folder(output)

    from conceptx_hub.adapting.learning.learning import save_learned
    from conceptx_hub.adapting.learning.lesson import learn_verdicts, read_verdicts
    from conceptx_hub.cli.comparisons import print_compared
    from conceptx_hub.cli.figures import print_table
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.toxicity.locate import locate
    from conceptx_hub.toxicity.policy import chosen_policy, model_for

    rules = chosen_policy(policy, threshold)
    corpus = read_verdicts(data, split, typer.echo, **vars(labels))
    folder = locate(model_for(rules, model))
    lesson = learn_verdicts(corpus, ToxicityExplainer.from_pretrained(folder).scorer, rules, typer.echo, print_compared)
    save_learned(lesson.manifest, folder, output)
    typer.echo("Each row was judged by a model that had not been fitted on it.\n")
    flags = ([name, *counts.values()] for name, counts in lesson.sentences.items())
    print_table("Built-in sentences that are flagged", ["", "Of", "Before any learning", "Now"], flags)
    record = lesson.manifest.training["learned"]
    if record["before"]["allows_swearing"] and not lesson.manifest.allows_swearing and not (rules and rules.swearing):
        typer.echo(
            "Your moderators remove swearing at nobody, so the new model no longer excuses it. "
            'To keep excusing it, learn with a policy that has "swearing": "allow".'
        )
    if rules and rules.remove_threshold is not None:
        if rules.remove_threshold < 1:
            typer.echo("Your policy's remove_threshold was chosen for other scores. Calibrate again on the new model.")
    elif (least := lesson.manifest.remove_threshold) != record["before"]["remove_threshold"]:
        typer.echo(f"Its remove_threshold is raised to {least:g}, so that no larger a share of its removals is wrong.")
    given = {"--model": output, "--policy": policy, "--threshold": threshold}
    options = shlex.join(str(word) for option in given.items() if option[1] is not None for word in option)
    typer.echo(f"Learned from {record['rows']:,} rows, at strength {record['strength']:g}. Use it with {options}")
