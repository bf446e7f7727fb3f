"""`conceptx train`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conceptx_hub.cli.options import LabelOptions, Seed
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import require_new_folder


def train(
    data: Annotated[
        str, typer.Argument(help="A labelled file, a folder of splits, a Hub dataset, or a .toml recipe of several.")
    ],
    output: Annotated[Path, typer.Option(help="A new folder for the pair.")],
    labels: LabelOptions,
    recipe: Annotated[
        Literal["adapter", "paper"], typer.Option(help="adapter fits a CPU; paper tunes every weight, for a GPU.")
    ] = "adapter",
    base: Annotated[
        str | None, typer.Option(help="A fresh encoder, such as FacebookAI/roberta-base. It needs many rows.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="A trained classifier to keep as it is and fit concepts to.")
    ] = None,
    toxic_label: Annotated[str | None, typer.Option(help="With --target, the class to explain.")] = None,
    start: Annotated[
        str | None, typer.Option(help="A pair to go on training. Default for one dataset: multilingual.")
    ] = None,
    miner: Annotated[
        str | None, typer.Option(help="The model whose false alarms a recipe's false_alarm_weight stresses.")
    ] = None,
    teacher: Annotated[
        list[str] | None, typer.Option(help="A larger pair or export to distil, beside the labels. Repeat for several.")
    ] = None,
    teacher_rows: Annotated[int, typer.Option(min=1, help="The most training rows that teachers score.")] = 100_000,
    extra: Annotated[list[str] | None, typer.Option(help="More training rows, which need no concept labels.")] = None,
    data_folder: Annotated[Path | None, typer.Option(help="Where a recipe file's datasets are.")] = None,
    concepts: Annotated[str | None, typer.Option(help="Comma-separated columns. Default: all other labels.")] = None,
    rows: Annotated[int | None, typer.Option(min=10, help="Train on a random sample of this size.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The target's epochs.")] = None,
    concept_epochs: Annotated[
        int | None, typer.Option(min=1, help="Epochs for the concept model alone, after the target's.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Rows in a step, over all processes.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, help="The target's learning rate.")] = None,
    standalone: Annotated[bool, typer.Option("--standalone", help="Store the base model's weights too.")] = False,
    seed: Seed = 0,
) -> None:
    """Train a target classifier and its concept model. Run it again to resume after an interruption."""
    if base and target:
        raise ConceptXError("Give --base to train a classifier, or --target to keep one, not both.")
    if start and (base or target):
        raise ConceptXError("--start goes on from that pair's own encoder, so drop --base and --target.")
    if toxic_label and not target:
        raise ConceptXError("--toxic-label names a class of the --target model, so it needs --target.")
    is_recipe_file = data.lower().endswith(".toml")
    if is_recipe_file and (extra or labels != LabelOptions() or concepts or rows or recipe != "adapter"):
        raise ConceptXError("A recipe file names its own rows, columns and concepts. Set them there.")
    if (miner or data_folder) and not is_recipe_file:
        raise ConceptXError("--miner and --data-folder serve a recipe file's datasets, so they need a .toml file.")
    require_new_folder(output)

    from conceptx_hub.data.labels import usual_name
    from conceptx_hub.modelling.training.data import read_training_data, training_set_from, with_concepts
    from conceptx_hub.modelling.training.mixture import load_mixture
    from conceptx_hub.modelling.training.pair_training import train_pair
    from conceptx_hub.modelling.training.recipe_file import read_recipe_file
    from conceptx_hub.modelling.training.recipes import DEFAULT_BASE, RECIPES, Recipe, changed, going_on
    from conceptx_hub.modelling.training.starting import load_start
    from conceptx_hub.modelling.training.teacher import with_teachers
    from conceptx_hub.toxicity.locate import locate, pair_folder
    from conceptx_hub.toxicity.manifest import Manifest
    from conceptx_hub.toxicity.networks.target import Target

    flags = {"epochs": epochs, "concept_epochs": concept_epochs, "batch_size": batch_size}
    # A few thousand rows cannot teach a fresh encoder to tell the concepts apart.
    afresh = not start and (is_recipe_file or base or target or teacher or concept_epochs or recipe != "adapter")
    start_folder = None if afresh else pair_folder(locate(start))
    if is_recipe_file:
        mixture, folders = read_recipe_file(Path(data))
        settings = changed(Recipe(**vars(mixture.settings)), **flags, learning_rate=learning_rate, seed=seed)
        earlier = load_start(start_folder) if start_folder else None
        training_set = load_mixture(mixture, [*filter(None, [data_folder]), *folders], miner, taught=bool(teacher))
        base = base or mixture.base
    else:
        settings = going_on(RECIPES[recipe], Manifest.load(start_folder)) if start_folder else RECIPES[recipe]
        settings = changed(settings, **flags, learning_rate=learning_rate, seed=seed)
        names = [usual_name(name.strip()) for name in concepts.split(",") if name.strip()] if concepts else None
        labelled = read_training_data(data, settings, extra=extra or (), rows=rows, concepts=names, **vars(labels))
        earlier = load_start(start_folder) if start_folder else None
        if start_folder:
            typer.echo(
                f"Going on from {start or 'multilingual'}. To train a fresh encoder, name it with --base.", err=True
            )
            training_set = training_set_from(start_folder, labelled, settings, names, taught=bool(teacher))
        else:
            training_set = with_concepts(labelled, settings, names).training_set(settings)
    if teacher:
        training_set = with_teachers(training_set, teacher, teacher_rows, settings)
    typer.echo(
        f"{len(training_set.train)} training and {len(training_set.validation)} validation rows. "
        f"Concepts: {', '.join(training_set.concepts)}.",
        err=True,
    )
    fresh = Target.from_classifier(target, toxic_label) if target else Target(base or DEFAULT_BASE)
    if train_pair(training_set, output, settings, earlier or fresh, standalone=standalone):
        typer.echo(f"Wrote the pair to {output}. Use it with --model {output}", err=True)
