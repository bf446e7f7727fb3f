"""Train a whole pair."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder, require_new_folder
from conceptx_hub.toxicity.evaluation.quality import evaluate_scores
from conceptx_hub.toxicity.evaluation.record import record_evaluation
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly
from conceptx_hub.toxicity.networks.models import Networks, scoring_tokenizer
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target
from conceptx_hub.toxicity.networks.torch_backend import TorchBackend
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.scoring.scorer import Scorer
from conceptx_hub.toxicity.training.calibration import calibrate
from conceptx_hub.toxicity.training.checkpoint import checkpoint_folder
from conceptx_hub.toxicity.training.concepts import train_concepts
from conceptx_hub.toxicity.training.examples import Examples
from conceptx_hub.toxicity.training.loop import new_accelerator
from conceptx_hub.toxicity.training.material import Material
from conceptx_hub.toxicity.training.probes import fit_probes
from conceptx_hub.toxicity.training.recipes import Recipe
from conceptx_hub.toxicity.training.scale import rescaled
from conceptx_hub.toxicity.training.target import TrainedTarget, train_target


def complete_pair(
    trained: TrainedTarget,
    examples: Examples,
    accelerator: Accelerator,
    work: Path,
    training: dict[str, Any],
    concept_thresholds: list[float] | None = None,
) -> tuple[Pair, dict[str, Any]]:
    """Give a trained target its concept model and thresholds. Returns the pair and its validation figures."""
    recipe, material = examples.recipe, examples.material
    if trained.concept_head and material.scale:
        trained = rescaled(trained, material.scale, examples, accelerator)
    torch.manual_seed(recipe.seed)
    networks = Networks.build(trained.target, material.concepts)
    networks = replace(networks, tokenizer=scoring_tokenizer(networks.tokenizer, read_as=recipe.read_as))
    networks.target.to(accelerator.device)
    networks.concept.to(accelerator.device)
    if trained.concept_head:
        networks.set_concept_top({name: weight.half() for name, weight in trained.concept_head.items()})
    if recipe.concept_epochs or not trained.concept_head:
        checkpoint = examples.checkpoint(work / "concept.safetensors", trained.target.digest())
        losses = train_concepts(networks, examples, accelerator, checkpoint)
        training = training | {"concept_validation_losses": np.round(losses, 4).tolist()}
    neutral = [0.5] * (1 + len(material.concepts))
    draft = Manifest(
        material.concepts,
        thresholds=neutral,
        benign_logits=neutral,
        benign_gradients=neutral[1:],
        window=recipe.window,
        probes=fit_probes(networks.target, examples, accelerator),
        training=training,
        rater_shares=recipe.rater_shares,
        flagging_concepts=material.flagging_concepts,
        undisguise=recipe.undisguise,
        long_text_discount=recipe.long_text_discount,
        ignore_style=recipe.ignore_style,
        read_as=recipe.read_as,
        summed_odds=trained.summed_odds,
        allows_swearing=material.allows_swearing,
    )
    explainer = ToxicityExplainer(Scorer(TorchBackend(networks, str(accelerator.device)), draft))
    scores = score_texts(explainer, material.validation.texts, progress=accelerator.is_main_process)
    manifest = calibrate(scores, material.validation, material.ordinary)
    if concept_thresholds:
        manifest = replace(manifest, thresholds=[manifest.thresholds[0], *concept_thresholds])
    figures = evaluate_scores(replace(scores, manifest=manifest), material.validation)
    return Pair(manifest, networks, trained.target), figures


def _begin_from(pair: Pair, material: Material) -> tuple[TrainedTarget, list[dict[str, Any]]]:
    """Return what a pair has learned, and the record of each training that it has had."""
    manifest, head = pair.manifest, pair.networks.concept_head()
    if not (head and pair.source.is_adapter and manifest.concepts == material.concepts) or manifest.added_concepts:
        raise ConceptXError(
            "--start takes a pair with an adapter, whose concepts were trained with its verdict and are the data's: "
            f"{', '.join(material.concepts)}."
        )
    own = {key: value for key, value in manifest.training.items() if key != "earlier"}
    return TrainedTarget(pair.source, head, (), manifest.summed_odds), [*manifest.training.get("earlier", []), own]


def train_pair(
    material: Material, output: Path, recipe: Recipe, start: Target | Pair, *, standalone: bool = False
) -> bool:
    """Train into the new folder `output`, or go on training a pair. A classifier stays as it is and gains concepts.

    The same call resumes an interrupted run. Returns whether this process is the one that wrote the pair.
    """
    require_new_folder(output)
    trained, earlier = _begin_from(start, material) if isinstance(start, Pair) else (TrainedTarget(start.pinned()), [])
    work, accelerator, start = checkpoint_folder(output), new_accelerator(), trained.target
    if recipe.concept_epochs and (recipe.summed_odds or trained.summed_odds):
        raise ConceptXError("With summed_odds the concepts are trained with the verdict, so drop --concept-epochs.")
    torch.manual_seed(recipe.seed)
    check_splits_cleanly(start.merged())
    tokenizer = scoring_tokenizer(start.tokenizer(), read_as=recipe.read_as)
    recipe = replace(recipe, window=min(recipe.window, tokenizer.model_max_length))
    if earlier:  # An adapter keeps its rank.
        recipe = replace(recipe, adapter_rank=start.adapter_rank)
    if not start.new_head:  # Its verdicts must stay its own.
        recipe, material = (
            replace(recipe, undisguise=False, long_text_discount=0.0, ignore_style=False, read_as={}),
            replace(material, flagging_concepts=[], allows_swearing=False),
        )
    training = {"base": source_name(start.base), "target_trained": start.new_head, "recipe": asdict(recipe)}
    training |= {"data": material.description, "processes": accelerator.num_processes}
    training |= {key: value for key, value in material.description.items() if key == "concept_labels"}
    training |= {"earlier": earlier} if earlier else {}
    examples = Examples(material, tokenizer, recipe)
    if start.new_head:
        trained = train_target(trained, examples, accelerator, work)
        training["target_validation_losses"] = np.round(trained.losses, 4).tolist()
    pair, figures = complete_pair(trained, examples, accelerator, work, training)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        with atomic_folder(output) as draft:
            pair.save(draft, standalone=standalone or not start.new_head)
            record_evaluation(draft, "validation", figures)
        shutil.rmtree(work)
    accelerator.end_training()
    return bool(accelerator.is_main_process)
