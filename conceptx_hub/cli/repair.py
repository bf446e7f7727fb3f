"""`conceptx repair`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.cli.llm_options import PANEL, ApiUrl, ReasoningEffort, open_llm
from conceptx_hub.cli.options import Column, Hate, Label, Seed, ToxicValues
from conceptx_hub.files import require_new_folder


def _outcome(change: dict[str, float | None]) -> str:
    if (change["low"] or 0) > 0:
        return "On these rows, the repair's F1 is higher than the control's."
    if (change["high"] or 0) < 0:
        return "On these rows, the repair's F1 is LOWER than the control's."
    return "These rows cannot tell the repair's F1 from the control's."


def print_arms(title: str, test: dict[str, Any]) -> None:
    from conceptx_hub.cli.figures import print_table

    arms = test["arms"]
    rows = ([key.replace("_", " "), *(arm.get(key, "") for arm in arms.values())] for key in arms["ours"])
    print_table(f"{title}: {test['rows']} rows, {test['rows_with_words']} with a word of a set", ["", *arms], rows)
    print(f"{_outcome(arms['ours']['f1_change'])}\n")
    if test["rows_behind_the_sets"]:
        print(f"The sets came in part from {test['rows_behind_the_sets']} of these rows, which flatters the repair.\n")


def print_comparison(report: dict[str, Any]) -> None:
    from conceptx_hub.cli.figures import print_table

    folds = {"cross-validation": report["cross_validation"]} if "cross_validation" in report else {}
    for name, test in (report["tests"] | folds).items():
        print_arms(name, test)
    suites = report["behaviour"]
    rows = ([case, *(f"{suite[case]['right']['value']:.0%}" for suite in suites.values())] for case in suites["ours"])
    print_table("Behaviour suite: right verdicts", ["", *suites], rows)


def repair(
    audit: Annotated[Path, typer.Argument(help="The folder that `conceptx audit` wrote.")],
    train: Annotated[str, typer.Option(help="Labelled training data: a file, folder or Hub dataset.")],
    output: Annotated[Path, typer.Option(help="A new folder for the repaired pair and the comparison.")],
    model: Annotated[str | None, typer.Option(help="The model that was audited. Default: the starter pair.")] = None,
    pool: Annotated[list[str] | None, typer.Option(help="More labelled rows in which to find sentences.")] = None,
    test: Annotated[list[str] | None, typer.Option(help="More labelled rows on which to compare the arms.")] = None,
    hate: Hate = None,
    sentences: Annotated[int, typer.Option(min=1, help="The most counter-examples of each class to add.")] = 1000,
    rows: Annotated[int, typer.Option(min=1, help="Training rows to mix with the added sentences.")] = 1500,
    folds: Annotated[int | None, typer.Option(min=2, help="Also cross-validate; the paper uses 5 folds.")] = None,
    column: Column = None,
    label: Label = None,
    toxic_values: ToxicValues = None,
    seed: Seed = 0,
    llm: Annotated[str | None, typer.Option(help="An LLM that writes more sentences.", rich_help_panel=PANEL)] = None,
    api_url: ApiUrl = None,
    reasoning_effort: ReasoningEffort = None,
) -> None:
    """Retrain a pair around an audit's words, beside controls. Run it again to resume after an interruption."""
    require_new_folder(output)

    from conceptx_hub.adapting.repair.inputs import audited_pair, read_audit, read_tests

    lexicons, audited = read_audit(audit)

    from conceptx_hub.adapting.repair.arms import training_order
    from conceptx_hub.adapting.repair.generation import generate
    from conceptx_hub.adapting.repair.pool import load_pools
    from conceptx_hub.adapting.repair.repairing import REPAIR_RECIPE, Repair, repair_pair
    from conceptx_hub.audit.behaviour import load_suite
    from conceptx_hub.modelling.training.data import read_training_data
    from conceptx_hub.toxicity.networks.pair import Pair

    recipe, record = replace(REPAIR_RECIPE, seed=seed), audited.to_dict()
    concepts = record["concepts"]
    data = read_training_data(train, recipe, column=column, label=label, toxic_values=toxic_values, concepts=concepts)
    data, tests = read_tests(train, data, test or (), column=column, label=label, toxic_values=toxic_values)
    candidates, suite = load_pools(pool or (), column, label, toxic_values), load_suite(hate)
    folder = audited_pair(audited, model, data.train.texts)
    pair = Pair.load(folder)
    if missing := [name for name in concepts if name not in data.train.concepts]:
        typer.echo(f"With no column in the data, these are model-labelled by the pair: {', '.join(missing)}.", err=True)
        shared = training_order(data.train, seed)[:rows]
        data = data.labelled_by(folder, concepts, shared, rater_shares=pair.manifest.rater_shares)
    if llm or api_url:
        candidates += generate(open_llm(llm, api_url=api_url, reasoning_effort=reasoning_effort), lexicons, sentences)
    mistakes = set(record["mistake_fingerprints"])
    plan = Repair(lexicons, mistakes, data, candidates, tests, suite, recipe, sentences, rows, folds)
    if report := repair_pair(pair, plan, output):
        print_comparison(report)
        typer.echo(f"Wrote the repaired pair and repair.json to {output}. Use it with --model {output}", err=True)
