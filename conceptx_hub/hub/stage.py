"""Write the files of each repo into a folder. The same inputs give the same bytes."""

import logging
import shutil
from pathlib import Path
from typing import Any

from conceptx_hub.data import genderbias, sst2
from conceptx_hub.data.splits import Splits, save_splits
from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.cards import EVALUATION_FILE, Cards
from conceptx_hub.hub.repos import DATASETS, MODELS, PACKAGED, Release
from conceptx_hub.hub.space import stage_space
from conceptx_hub.installation import require
from conceptx_hub.licences import write_licences
from conceptx_hub.modelling.evaluation.record import RECORD_FILE
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import SMALL, STARTER, Manifest

logger = logging.getLogger(__name__)


def build_dataset(name: str, source: str | None = None) -> Splits:
    """Build one of `DATASETS`, on the public data in `source` or else on the Hub's copy."""
    if name == "genderbias":
        if source:
            raise ConceptXError("genderbias is part of the package, so it takes no --source.")
        return genderbias.build_genderbias()
    if name == "sst2":
        return sst2.build_sst2(source or sst2.HUB_SOURCE)
    from conceptx_hub.adapting.repair import augment

    return augment.build_augmented(source or augment.HUB_SOURCE)


def _chosen_pair(release: Release) -> Path:
    """The default is the package's own starter, whatever else has that name."""
    if release.model is not None:
        return locate(release.model)
    require("torch")
    return STARTER


def _write_card(folder: Path, card: str) -> None:
    (folder / "README.md").write_text(card, "utf-8", newline="\n")


def _describe_model(release: Release, source: Path, folder: Path, card: str) -> None:
    _write_card(folder, card)
    (folder / EVALUATION_FILE).write_text(Cards(release).evaluation(source), "utf-8", newline="\n")
    if (source / RECORD_FILE).exists():
        shutil.copyfile(source / RECORD_FILE, folder / RECORD_FILE)


def _stage_dataset(release: Release, part: str, folder: Path) -> None:
    try:
        splits = build_dataset(part, release.source_of(part))
    except ConceptXError as error:
        option = {"sst2": "--sst2", "augmented": "--civil-comments"}.get(part)
        advice = f" ({option} names a local copy, and --only can leave {part} out.)" if option else ""
        raise ConceptXError(f"{error}{advice}") from error
    save_splits(splits, folder / "data")
    _write_card(folder, Cards(release).dataset(part, splits))


def _name_labels(config: Any, toxic_label: int) -> None:
    """Replace transformers' placeholders, which a classifier that was trained elsewhere may still have."""
    if config.num_labels <= 2 and config.id2label[toxic_label] == f"LABEL_{toxic_label}":
        config.id2label = {at: "toxic" if at == toxic_label else "non_toxic" for at in range(config.num_labels)}
        config.label2id = {label: at for at, label in config.id2label.items()}


def _stage_models(release: Release, source: Path, output: Path) -> None:
    from conceptx_hub.toxicity.networks.folded import can_fold
    from conceptx_hub.toxicity.networks.pair import Pair

    pair = Pair.load(source)
    config, toxic_label = pair.networks.target.config, pair.networks.toxic_label
    if "onnx" in release.parts and not can_fold(pair.networks.target):
        others = ",".join(part for part in release.parts if part not in ("onnx", *PACKAGED)) or "target,concept"
        raise ConceptXError(f"A {config.model_type} pair does not export to ONNX. Leave that out: --only {others}")
    _name_labels(config, toxic_label)
    target, concept, onnx = (release.repo(part) for part in ("target", "concept", "onnx"))
    if "target" in release.parts or "concept" in release.parts:
        pair.save_published(output / target.name, output / concept.name, target_id=target.id, concept_id=concept.id)
        for half in (target, concept):
            if half.part not in release.parts:
                shutil.rmtree(output / half.name)
    if "onnx" in release.parts:
        from conceptx_hub.modelling.export.graph import export_onnx

        logger.info("Exporting to ONNX")
        export_onnx(pair, output / onnx.name)
    for repo in release.repos:
        if repo.part in MODELS:
            folder = output / repo.name
            model = ToxicityExplainer.from_pretrained(folder) if repo == onnx else ToxicityExplainer(pair.scorer("cpu"))
            card = Cards(release).model(repo.part, source, model, toxic_label=config.id2label[toxic_label])
            _describe_model(release, source, folder, card)


def stage(release: Release, output: Path) -> None:
    """Write one folder for each chosen repo, named as the repo, into the existing folder `output`."""
    if "space" in release.parts:
        logger.info("Staging the Space")
        stage_space(release, _chosen_pair(release), output / release.repo("space").name)
    for repo in release.repos:
        if repo.part in DATASETS:
            logger.info("Staging the %s dataset", repo.part)
            _stage_dataset(release, repo.part, output / repo.name)
        elif repo.part in PACKAGED:
            shutil.copytree(folder := SMALL.with_name(repo.part), output / repo.name, copy_function=shutil.copyfile)
            write_licences(Manifest.load(folder).training, output / repo.name)
            _describe_model(release, folder, output / repo.name, Cards(release).model(repo.part, folder))
    if set(MODELS) & set(release.parts):
        logger.info("Staging the models")
        _stage_models(release, _chosen_pair(release), output)
