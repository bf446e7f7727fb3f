"""`conceptx repair`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.cli.options import Hate, LabelOptions, Seed
from conceptx_hub.files import require_new_folder


def repair(
    audit: Annotated[Path, typer.Argument(help="The folder that `conceptx audit` wrote.")],
    train: Annotated[str, typer.Option(help="Labelled training data: a file, folder or Hub dataset.")],
    output: Annotated[Path, typer.Option(help="A new folder for the repaired pair and the comparison.")],
    labels: LabelOptions,
    helper: LlmOptions,
    model: Annotated[str | None, typer.Option(help="The model that was audited. Default: the starter pair.")] = None,
    pool: Annotated[list[str] | None, typer.Option(help="More labelled rows in which to find sentences.")] = None,
    test: Annotated[list[str] | None, typer.Option(help="More labelled rows on which to compare the arms.")] = None,
    hate: Hate = None,
    sentences: Annotated[int, typer.Option(min=1, help="The most counter-examples of each class to add.")] = 1000,
    rows: Annotated[int, typer.Option(min=1, help="Training rows to mix with the added sentences.")] = 1500,
    folds: Annotated[int | None, typer.Option(min=2, help="Also cross-validate; the paper uses 5 folds.")] = None,
    seed: Seed = 0,
) -> None:
    """Retrain a pair around an audit's words, beside controls. Run it again to resume after an interruption.

    With --llm, an LLM writes more sentences.
    """
    require_new_folder(output)

    from conceptx_hub.adapting.repair.inputs import audited_pair, read_audit, read_tests

    lexicons, audited = read_audit(audit)

    from conceptx_hub.adapting.repair.arms import training_order
    from conceptx_hub.adapting.repair.generation import generate
    from conceptx_hub.adapting.repair.pool import load_pools
    from conceptx_hub.adapting.repair.repairing import REPAIR_RECIPE, Repair, repair_pair
    from conceptx_hub.audit.behaviour import load_suite
    from conceptx_hub.cli.figures import print_comparison
    from conceptx_hub.modelling.training.data import read_training_data
    from conceptx_hub.toxicity.networks.pair import Pair

    recipe, record = replace(REPAIR_RECIPE, seed=seed), audited.to_dict()
    concepts = record["concepts"]
    data = read_training_data(train, recipe, **vars(labels), concepts=concepts)
    data, tests = read_tests(train, data, test or (), **vars(labels))
    candidates, suite = load_pools(pool or (), **vars(labels)), load_suite(hate)
    folder = audited_pair(audited, model, data.train.texts)
    pair = Pair.load(folder)
    if missing := [name for name in concepts if name not in data.train.concepts]:
        typer.echo(f"With no column in the data, these are model-labelled by the pair: {', '.join(missing)}.", err=True)
        shared = training_order(data.train, seed)[:rows]
        data = data.labelled_by(folder, concepts, shared, rater_shares=pair.manifest.rater_shares)
    if helper.named:
        candidates += generate(helper.open(), lexicons, sentences)
    mistakes = set(record["mistake_fingerprints"])
    plan = Repair(lexicons, mistakes, data, candidates, tests, suite, recipe, sentences, rows, folds)
    if report := repair_pair(pair, plan, output):
        print_comparison(report)
        typer.echo(f"Wrote the repaired pair and repair.json to {output}. Use it with --model {output}", err=True)
