"""`conceptx compare`"""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import AsJson, Data, LabelOptions, Split, print_json
from conceptx_hub.data.writers import check_writable, write_table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import require_writable_folder

_COLUMNS = {"row": "int64", "now": None, "right": "bool", "kind": None}
_COLUMNS |= {"old_toxicity": "float64", "new_toxicity": "float64", "text": None}


def compare(
    data: Data,
    labels: LabelOptions,
    old: Annotated[
        str | None, typer.Argument(help="The model that you have. Default: its policy's, or multilingual.")
    ] = None,
    new: Annotated[str | None, typer.Argument(help="The model that might replace it. One model alone is NEW.")] = None,
    policy: Annotated[Path | None, typer.Option(help="A policy for both models.")] = None,
    old_policy: Annotated[Path | None, typer.Option(help="A policy for OLD alone.")] = None,
    new_policy: Annotated[Path | None, typer.Option(help="A policy for NEW alone.")] = None,
    output: Annotated[Path | None, typer.Option(help="A table of every comment on which they differ.")] = None,
    split: Split = "test",
    as_json: AsJson = False,
) -> None:
    """Put two models, each with its policy, on the same labelled rows. Exits with 1 if NEW is clearly worse."""
    if new is None:
        old, new = None, old
    if not (new or old_policy or new_policy):
        raise ConceptXError("There is nothing to compare. Name a model, or give --old-policy or --new-policy.")
    if output:
        check_writable(output)
        if output.is_dir():
            raise ConceptXError(f"'{output}' is a folder; name a file.")
        if output.exists() and Path(data).exists() and output.samefile(data):
            raise ConceptXError("--output names the labelled file itself. Name another.")
        require_writable_folder(output)

    from conceptx_hub.adapting.comparing import compare_models
    from conceptx_hub.cli.comparisons import print_compared
    from conceptx_hub.data.labels import load_corpus
    from conceptx_hub.toxicity.explainer import ToxicityExplainer

    corpus = load_corpus(data, split, **vars(labels))
    sides = ((old, old_policy or policy), (new, new_policy or policy))
    models = [ToxicityExplainer.from_pretrained(model, policy=rules) for model, rules in sides]
    comparison, notes = compare_models(corpus, *models)
    if output:
        write_table(output, _COLUMNS, comparison.differences())
    if as_json:
        print_json(comparison.to_dict() | {"differences": comparison.differences(), "notes": notes})
    else:
        names = (f"{model.name} with {model.policy.name}" if model.policy else model.name for model in models)
        print_compared(", then ".join(names), comparison, "the new one")
        for line in (*notes, *[f"Wrote the comments on which they differ to {output}."] * bool(output)):
            typer.echo(line)
    if comparison.outcome == "worse":
        raise typer.Exit(1)
