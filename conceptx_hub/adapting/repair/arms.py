"""Train the arms from one start, with the same seed and number of steps, and judge them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from safetensors.numpy import load_file, save_file

from conceptx_hub.adapting.repair.mining import Toxicity
from conceptx_hub.adapting.repair.pool import LONGEST, Sentence
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.training.calibration import verdict_threshold
from conceptx_hub.modelling.training.data import TrainingData
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.networks.models import Networks, scoring_tokenizer
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target, verdict_weights
from conceptx_hub.toxicity.networks.torch_backend import tensor_batches
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.scoring.preparation import prepare

_ROWS_TO_WATCH_LOSS = 48


def _as_corpus(sentences: Sequence[Sentence], train: Corpus) -> Corpus:
    typical = train.toxicity[train.toxic].mean()  # Keeps unrated toxic rows on the training labels' scale.
    labels = [one.toxic * typical if one.fraction is None else one.fraction for one in sentences]
    return Corpus([one.text for one in sentences], np.array(labels, dtype=float))


def training_order(train: Corpus, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(train))


def arm_corpora(train: Corpus, added: Mapping[str, Sequence[Sentence]], *, rows: int, seed: int) -> dict[str, Corpus]:
    """Return equally long training sets, given each arm's sentences. Each fills up from the same shuffled rows.

    The arm with the most sentences sees `rows` of them. The others see more, in place of the sentences that they lack,
    and get short rows first, so that every arm reads about as much text.
    """
    total = min(rows, len(train)) + max(map(len, added.values()))
    order = training_order(train, seed).tolist()
    order = np.resize(order[:rows] + sorted(order[rows:], key=lambda row: len(train.texts[row]) > LONGEST), total)
    return {arm: train.select(order[: total - len(extra)]) + _as_corpus(extra, train) for arm, extra in added.items()}


@torch.no_grad()
def _score(target: Target, texts: list[str], recipe: Recipe, accelerator: Accelerator) -> np.ndarray:
    """Score with the target alone, in training's precision, and a long text in plain windows."""
    model = target.merged().to(accelerator.device)
    tokenizer = scoring_tokenizer(target.tokenizer(), read_as=recipe.read_as)
    verdict = verdict_weights(model.config, target.toxic_label)
    encoder = tokenizer.backend_tokenizer
    windows = [
        (row, ids) for row, text in enumerate(texts) for one in prepare(encoder, text, recipe) for ids in one.windows
    ]
    batches = list(tensor_batches([ids for _, ids in windows], tokenizer.pad_token_id, accelerator.device, 2048))
    own = batches[accelerator.process_index :: accelerator.num_processes]
    logits = np.full(len(texts), -np.inf)
    for batch, ids, mask in progress_bar(own, label="Scoring", show=accelerator.is_main_process):
        with accelerator.autocast():
            output = model(ids, mask).logits
        np.maximum.at(logits, [windows[at][0] for at in batch], (output.float().cpu() @ verdict).numpy())
    return sigmoid(np.max(gather_object([logits]), 0))


def toxicity_by(target: Target, texts: list[str], recipe: Recipe, accelerator: Accelerator, work: Path) -> np.ndarray:
    """Score texts once. `work` is this target's own folder, from which a resumed run takes the scores."""
    kept = work / f"scores-{Corpus(texts, np.zeros(len(texts))).digest()[:16]}.safetensors"
    if kept.exists():
        return load_file(kept)["toxicity"]
    toxicity = _score(target, texts, recipe, accelerator)
    if accelerator.is_main_process:
        with atomic_file(kept) as draft:
            save_file({"toxicity": toxicity}, draft)
    return toxicity


def remembering_scorer(target: Target, recipe: Recipe, accelerator: Accelerator, work: Path) -> Toxicity:
    """Return a function that scores texts, and none of them twice."""
    known: dict[str, float] = {}

    def toxicity(texts: list[str]) -> np.ndarray:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, toxicity_by(target, new, recipe, accelerator, work), strict=True))
        return np.array([known[text] for text in texts])

    return toxicity


def train_arm(
    start: TrainedTarget,
    data: TrainingData,
    train: Corpus,
    recipe: Recipe,
    accelerator: Accelerator,
    work: Path,
    kept_share: float,
) -> TrainedTarget:
    """Train one arm, or resume it from `work`."""
    concepts, watched = list(data.train.concepts), data.validation.sample(_ROWS_TO_WATCH_LOSS, recipe.seed)
    training_set = TrainingSet(concepts, CorpusRows(train, concepts), watched)
    examples = Examples(training_set, scoring_tokenizer(start.target.tokenizer(), read_as=recipe.read_as), recipe)
    return train_target(start, examples, accelerator, work, kept_share=kept_share)


def in_place_of(original: Pair, arm: TrainedTarget) -> Pair:
    """Return the pair with an arm's weights."""
    built = Networks.build(arm.target, original.manifest.concepts)
    built.set_concept_top({name: weight.half() for name, weight in (arm.concept_head or {}).items()})
    return Pair(original.manifest, replace(original.networks, target=built.target, concept=built.concept), arm.target)


@dataclass(frozen=True)
class Judged:
    threshold: float
    flagged: np.ndarray  # For each test text.


def judge(
    pair: Pair, texts: list[str], validation: Corpus, threshold: float | None, accelerator: Accelerator
) -> Judged:
    """Return the verdicts that the pair's users would get. Without a `threshold`, the validation rows set it."""
    scorer, progress = pair.scorer(str(accelerator.device)), accelerator.is_main_process
    if threshold is None:
        threshold = verdict_threshold(score_texts(scorer, validation.texts, progress=progress).toxicity, validation)
    manifest = replace(pair.manifest, thresholds=[threshold, *pair.manifest.thresholds[1:]])
    return Judged(threshold, score_texts(replace(scorer, manifest=manifest), texts, progress=progress).flagged)
