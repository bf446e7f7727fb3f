"""Train a whole pair."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import source_name
from conceptx_hub.files import atomic_folder, require_new_folder
from conceptx_hub.toxicity.evaluation.quality import evaluate_scores
from conceptx_hub.toxicity.evaluation.record import record_evaluation
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target, load_tokenizer
from conceptx_hub.toxicity.networks.torch_backend import TorchBackend
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.scoring.scorer import Scorer
from conceptx_hub.toxicity.training.calibration import calibrate
from conceptx_hub.toxicity.training.concepts import train_concepts
from conceptx_hub.toxicity.training.data import TrainingData
from conceptx_hub.toxicity.training.examples import Examples
from conceptx_hub.toxicity.training.loop import new_accelerator
from conceptx_hub.toxicity.training.recipes import Recipe
from conceptx_hub.toxicity.training.target import train_target

_CALIBRATION_ROWS = 4000


def checkpoint_folder(output: Path) -> Path:
    """Return where an unfinished run keeps its state: beside its output."""
    output = output.resolve()
    return output.with_name(f"{output.name}.checkpoints")


def _with_concepts(corpus: Corpus) -> Corpus:
    return corpus.select(np.isfinite(corpus.fractions(list(corpus.concepts))).any(1))


def complete_pair(
    target: Target, data: TrainingData, recipe: Recipe, accelerator: Accelerator, work: Path, training: dict[str, Any]
) -> tuple[Pair, dict[str, Any]]:
    """Give a trained target its concept model and thresholds. Returns the pair and its validation figures."""
    concepts = list(data.train.concepts)
    torch.manual_seed(recipe.seed)
    networks = Networks.build(target, concepts)
    examples = Examples(_with_concepts(data.train), data.validation, networks.tokenizer, recipe)
    checkpoint = examples.checkpoint(work / "concept.safetensors", target.digest())
    probes, losses = train_concepts(networks, concepts, examples, accelerator, checkpoint)
    neutral = [0.5] * (1 + len(concepts))
    training = training | {"concept_validation_losses": np.round(losses, 4).tolist()}
    draft = Manifest(concepts, neutral, neutral, neutral[1:], recipe.window, probes, training)
    validation = data.validation.sample(_CALIBRATION_ROWS, recipe.seed)
    explainer = ToxicityExplainer(Scorer(TorchBackend(networks, str(accelerator.device)), draft))
    scores = score_texts(explainer, validation.texts, progress=accelerator.is_main_process)
    manifest = calibrate(scores, validation)
    return Pair(manifest, networks, target), evaluate_scores(replace(scores, manifest=manifest), validation)


def train_pair(data: TrainingData, output: Path, recipe: Recipe, start: Target, *, standalone: bool = False) -> bool:
    """Train into the new folder `output`. A `start` that is already a classifier stays as it is and gains concepts.

    The same call resumes an interrupted run. Returns whether this process is the one that wrote the pair.
    """
    require_new_folder(output)
    work = checkpoint_folder(output)
    accelerator = new_accelerator()
    check_splits_cleanly(start.merged())
    tokenizer = load_tokenizer(start.base)
    recipe = replace(recipe, window=min(recipe.window, tokenizer.model_max_length))
    training = {"base": source_name(start.base), "target_trained": start.new_head, "recipe": asdict(recipe)}
    training |= {"data": data.describe(), "processes": accelerator.num_processes}
    target = start
    if start.new_head:
        target, losses = train_target(
            start, Examples(data.train, data.validation, tokenizer, recipe), accelerator, work
        )
        training["target_validation_losses"] = np.round(losses, 4).tolist()
    pair, figures = complete_pair(target, data, recipe, accelerator, work, training)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        with atomic_folder(output) as draft:
            pair.save(draft, standalone=standalone)
            record_evaluation(draft, "validation", figures)
        shutil.rmtree(work)
    accelerator.end_training()
    return bool(accelerator.is_main_process)
