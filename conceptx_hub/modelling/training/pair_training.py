"""Train a whole pair."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder, require_new_folder
from conceptx_hub.modelling.evaluation.quality import evaluate_scores
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.modelling.training.calibration import calibrate
from conceptx_hub.modelling.training.checkpoint import checkpoint_folder
from conceptx_hub.modelling.training.concepts import train_concepts
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.heads import fit_probes
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.recipes import Recipe, settings_for_scoring
from conceptx_hub.modelling.training.rows import TrainingSet
from conceptx_hub.modelling.training.scale import rescaled
from conceptx_hub.modelling.training.starting import (
    begin_from,
    check_concepts,
    earlier_trainings,
    kept_thresholds,
)
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.modelling.training.unlearned import describe_unlearned, unlearned_concepts, without_reasons_for
from conceptx_hub.toxicity.corpus_scores import Scores, score_texts
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly
from conceptx_hub.toxicity.networks.models import Networks, scoring_tokenizer
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target

logger = logging.getLogger(__name__)


def complete_pair(
    trained: TrainedTarget,
    examples: Examples,
    accelerator: Accelerator,
    work: Path,
    training: dict[str, Any],
) -> tuple[Pair, Scores]:
    """Give a trained target its concept model and thresholds. Returns the pair, and its scores on validation rows."""
    recipe, training_set = examples.recipe, examples.training_set
    if trained.concept_head and training_set.scale:
        trained = rescaled(trained, training_set.scale, examples, accelerator)
    torch.manual_seed(recipe.seed)
    networks = Networks.build(trained.target, training_set.concepts)
    networks = replace(networks, tokenizer=scoring_tokenizer(networks.tokenizer, read_as=recipe.read_as))
    networks.target.to(accelerator.device)
    networks.concept.to(accelerator.device)
    if trained.concept_head:
        networks.set_concept_top({name: weight.half() for name, weight in trained.concept_head.items()})
    if recipe.concept_epochs or not trained.concept_head:
        checkpoint = examples.checkpoint(work / "concept.safetensors", trained.target.digest())
        losses = train_concepts(networks, examples, accelerator, checkpoint)
        training = training | {"concept_validation_losses": np.round(losses, 4).tolist()}
    neutral = [0.5] * (1 + len(training_set.concepts))
    draft = Manifest(
        training_set.concepts,
        thresholds=neutral,
        benign_logits=neutral,
        benign_gradients=neutral[1:],
        probes=fit_probes(networks.target, examples, accelerator),
        training=training,
        flagging_concepts=training_set.flagging_concepts,
        summed_odds=trained.summed_odds,
        allows_swearing=training_set.allows_swearing,
        **settings_for_scoring(recipe),
    )
    scorer = Pair(draft, networks, trained.target).scorer(str(accelerator.device))
    scores = score_texts(scorer, training_set.validation.texts, progress=accelerator.is_main_process)
    manifest = calibrate(scores, training_set.validation, training_set.ordinary)
    verdict, *favoured = manifest.thresholds
    concepts = [recipe.concept_thresholds.get(*one) for one in zip(manifest.concepts, favoured, strict=True)]
    manifest = replace(manifest, thresholds=[max(verdict, recipe.lowest_threshold), *concepts])
    return Pair(manifest, networks, trained.target), replace(scores, manifest=manifest)


def _checked(scores: Scores, training_set: TrainingSet, before: Manifest | None) -> Manifest:
    """Return the manifest of a pair whose reasons name only the concepts that it has learned."""
    manifest, known = scores.manifest, set()
    if before:
        known = set(before.concepts) - set(before.unnamed_concepts)
        added = before.added_concepts + len(manifest.concepts) - len(before.concepts)
        manifest = replace(manifest, added_concepts=added)
    faults = unlearned_concepts(scores, training_set.validation, known)
    return without_reasons_for(faults, manifest, keep_flagging=not training_set.flagging_guessed)


def train_pair(
    training_set: TrainingSet, output: Path, recipe: Recipe, start: Target | Pair, *, standalone: bool = False
) -> bool:
    """Train into the new folder `output`, or go on training a pair. A classifier stays as it is and gains concepts.

    The same call resumes an interrupted run. Returns whether this process is the one that wrote the pair.
    """
    require_new_folder(output)
    if isinstance(start, Pair):
        check_concepts(start, training_set.concepts, recipe)
        earlier, start = start, start.source
        thresholds = kept_thresholds(earlier.manifest, training_set) | recipe.concept_thresholds
        recipe = replace(recipe, adapter_rank=start.adapter_rank, concept_thresholds=thresholds)
    else:
        earlier, start = None, replace(start.pinned(), layers=recipe.layers if start.new_head else None)
    recipe, before = replace(recipe, layers=start.layers), earlier.manifest if earlier else None
    work, accelerator = checkpoint_folder(output), new_accelerator()
    if recipe.concept_epochs and (recipe.summed_odds or (before and before.summed_odds)):
        raise ConceptXError("With summed_odds the concepts are trained with the verdict, so drop --concept-epochs.")
    torch.manual_seed(recipe.seed)
    check_splits_cleanly(start.merged())
    tokenizer = scoring_tokenizer(start.tokenizer(), read_as=recipe.read_as)
    recipe = replace(recipe, window=min(recipe.window, tokenizer.model_max_length))
    if not start.new_head:  # Its verdicts must stay its own.
        recipe = replace(recipe, undisguise=False, long_text_discount=0.0, ignore_style=False, read_as={})
        training_set = replace(training_set, flagging_concepts=[], allows_swearing=False)
    training = {"base": source_name(start.base), "target_trained": start.new_head, "recipe": asdict(recipe)}
    training |= {"data": training_set.description, "processes": accelerator.num_processes}
    training |= {key: value for key, value in training_set.description.items() if key == "concept_labels"}
    training |= {"earlier": earlier_trainings(before)} if before else {}
    examples = Examples(training_set, tokenizer, recipe)
    trained = begin_from(earlier, examples, accelerator.device) if earlier else TrainedTarget(start)
    if start.new_head:
        trained = train_target(trained, examples, accelerator, work)
        training["target_validation_losses"] = np.round(trained.losses, 4).tolist()
    pair, scores = complete_pair(trained, examples, accelerator, work, training)
    pair = replace(pair, manifest=_checked(scores, training_set, before))
    if pair.manifest.unnamed_concepts and accelerator.is_main_process:
        logger.warning("%s", describe_unlearned(pair.manifest))
    figures = evaluate_scores(replace(scores, manifest=pair.manifest), training_set.validation)
    save = partial(pair.save, standalone=standalone or not start.new_head)
    return finish_run(output, save, figures, accelerator)


def finish_run(output: Path, save: Callable[[Path], None], figures: dict[str, Any], accelerator: Accelerator) -> bool:
    """Have one process write the result and delete the checkpoints. Returns whether it is this one."""
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        with atomic_folder(output) as draft:
            save(draft)
            record_evaluation(draft, "validation", figures)
        shutil.rmtree(checkpoint_folder(output))
    accelerator.end_training()
    return bool(accelerator.is_main_process)
