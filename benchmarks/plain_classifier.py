"""A small classifier that learns from text and label alone, stored as any transformers model is."""

import shutil
from dataclasses import replace
from pathlib import Path

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.training.checkpoint import checkpoint_folder
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.toxicity.networks.target import Target

BASE = "sentence-transformers/all-MiniLM-L6-v2"
RECIPE = replace(RECIPES["adapter"], concept_loss=0.0, undisguise=False, window=128, batch_size=16)


def train_plainly(train: Corpus, validation: Corpus, output: Path) -> Path:
    """Train into `output`, unless it is there already."""
    if not output.exists():
        start, work = Target(BASE), checkpoint_folder(output)
        examples = Examples(TrainingSet([], CorpusRows(train, []), validation), start.tokenizer(), RECIPE)
        trained = train_target(TrainedTarget(start), examples, new_accelerator(), work).target
        with atomic_folder(output) as draft:
            trained.merged().save_pretrained(draft)
            trained.tokenizer().save_pretrained(draft)
        shutil.rmtree(work)
    return output
