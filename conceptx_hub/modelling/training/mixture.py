"""Stream the datasets of a recipe file into one set of partly labelled rows."""

import logging
import math
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import find_split, open_source, read_texts, source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.dataset_rows import LabelledRow, labelled_rows, letters_of
from conceptx_hub.modelling.training.model_labels import PairLabeller
from conceptx_hub.modelling.training.ratings import rating_labels, read_ratings, text_key
from conceptx_hub.modelling.training.recipe_file import Dataset, RecipeFile
from conceptx_hub.modelling.training.rows import Rows, TrainingSet
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.rules import flagged
from conceptx_hub.toxicity.scoring.batches import chunks

logger = logging.getLogger(__name__)

_SCALE_ROWS = 2000
_CALM = 0.1  # The most toxicity of a row on which a flag counts as a false alarm.
_RATED_TO_ONE_HELD = 40


class _Sample:
    """A uniform sample of a stream."""

    def __init__(self, size: int) -> None:
        self.size, self.seen, self.rng = size, 0, random.Random(0)
        self.rows: list[LabelledRow] = []

    def add(self, row: LabelledRow) -> None:
        self.seen += 1
        if len(self.rows) < self.size:
            self.rows.append(row)
        elif (at := self.rng.randrange(self.seen)) < self.size:
            self.rows[at] = row


def _as_corpus(rows: list[LabelledRow], concepts: list[str]) -> Corpus:
    toxicity, *shares = np.array([row.labels for row in rows]).reshape(-1, 1 + len(concepts)).T
    return Corpus([row.text for row in rows], toxicity, dict(zip(concepts, shares, strict=True)))


def _find(name: str, folders: list[Path]) -> str | Path:
    """Return the first file or folder of that name, or else the name itself, which may be a Hub id."""
    return next((folder / name for folder in folders if (folder / name).exists()), name)


def _split_rows(
    dataset: Dataset, outputs: list[str], folders: list[Path], tests: set[str], left_out: Counter[str]
) -> Iterator[tuple[bool, LabelledRow]]:
    """Yield each row, after whether it is for validation. The test split is never read."""
    source = _find(dataset.path, folders)
    frames = Path(_find(dataset.frames, folders)) if dataset.frames else None
    held = find_split(source, "validation", column=dataset.text) if dataset.gives_validation else None
    table = open_source(source, "train", column=dataset.text)
    one_in = max(10, table.length // _SCALE_ROWS)
    for row in labelled_rows(table, dataset, outputs, frames, tests, left_out):
        # By the text, so that its copies fall on the same side.
        yield dataset.gives_validation and not held and zlib.crc32(row.text.encode()) % one_in == 0, row
    if held:
        yield from ((True, row) for row in labelled_rows(held, dataset, outputs, frames, tests, left_out))


def _harmless(row: LabelledRow) -> bool:
    return all(label < 0.5 or math.isnan(label) for label in row.labels)


def _weights(dataset: Dataset, rows: list[LabelledRow], miner: Path | None) -> list[float]:
    """Return how often each row is read. Calm rows that the miner flags are its false alarms."""
    harmless = dataset.weight if dataset.harmless_weight is None else dataset.harmless_weight
    weights = [harmless if _harmless(row) else dataset.weight for row in rows]
    if not miner or dataset.false_alarm_weight is None:
        return weights
    if calm := [at for at, row in enumerate(rows) if row.labels[0] <= _CALM and _harmless(row)]:
        probabilities = PairLabeller(miner).probabilities([rows[at].text for at in calm], progress=False)
        for at in compress(calm, flagged(probabilities, Manifest.load(miner))):
            weights[at] = dataset.false_alarm_weight
    return weights


class _Mixer:
    def __init__(self, recipe: RecipeFile, folders: list[Path], miner: Path | None, *, taught: bool) -> None:
        self.recipe, self.folders, self.miner, self.taught = recipe, folders, miner, taught
        self.ratings = read_ratings(Path(_find(recipe.ratings, folders))) if recipe.ratings else {}
        tables = (open_source(_find(name, folders), "test") for name in recipe.held_out)
        self.tests = {letters_of(text) for table in tables for text in read_texts(table)}
        validating = sum(one.gives_validation for one in recipe.dataset) + bool(self.ratings)
        self.share = math.ceil(recipe.validation_rows / max(1, validating))
        self.train, self.held_ratings = Rows(), _Sample(self.share)

    def _rated(self, text: str) -> LabelledRow | None:
        """A text's ratings are used once, with the first dataset that holds it."""
        if not (self.ratings and (ratings := self.ratings.pop(text_key(text), None))):
            return None
        readings = [rating_labels(rating, self.recipe.outputs) for rating in ratings]
        return LabelledRow(text, [sum(labels) / len(labels) for labels in zip(*readings, strict=True)])

    def add(self, dataset: Dataset, line: int) -> tuple[list[LabelledRow], dict[str, Any]]:
        """Spool a dataset's training rows. Returns its validation rows, and its record for the card."""
        held, first = _Sample(_SCALE_ROWS if dataset.sets_scale else min(_SCALE_ROWS, self.share)), len(self.train)
        left_out: Counter[str] = Counter()
        distilled = dataset.distilled_weight if self.taught else None
        rows, rated_rows = _split_rows(dataset, self.recipe.outputs, self.folders, self.tests, left_out), 0
        for chunk in chunks(rows, lambda one: len(one[1].text)):
            for row in (row for validates, row in chunk if validates):
                held.add(row)
            training = [row for validates, row in chunk if not validates]
            for row, weight in zip(training, _weights(dataset, training, self.miner), strict=True):
                if rated := self._rated(row.text):
                    if zlib.crc32(row.text.encode()) % _RATED_TO_ONE_HELD == 0:
                        self.held_ratings.add(rated)
                        continue
                    self.train.add(*rated, self.recipe.rated_weight)
                    rated_rows += 1
                unlabelled = all(map(math.isnan, row.labels))
                if not unlabelled or (self.taught and dataset.taught):
                    self.train.add(*row, weight if distilled is None else distilled, line)
        name = dataset.name or source_name(_find(dataset.path, self.folders))
        count, drawn = len(self.train) - first, round(self.train.weights[first:].sum(dtype=float))
        reasons = "".join(f"; left out {number} {reason}" for reason, number in left_out.items())
        logger.info(
            "%s: %d training rows, %d read in an epoch; %d to validate%s.", name, count, drawn, len(held.rows), reasons
        )
        if not count and (dataset.outputs or dataset.rating):
            raise ConceptXError(f"'{name}' gives no training row with a text and a label{reasons}.")
        if not count and "outputs" not in dataset.model_fields_set:
            raise ConceptXError(
                f"'{name}' gives no training row: it has no `outputs`, and no teacher or `ratings` label its rows"
                f'{reasons}. Add `outputs`, such as {{ toxicity = "COLUMN" }}, or give --teacher.'
            )
        outputs = self.recipe.outputs if dataset.rating else list(dataset.outputs)
        record = {"name": name, "rows": count, "read": drawn, "outputs": outputs}
        record |= {"rated": rated_rows} if rated_rows else {}
        return held.rows, record | dataset.model_dump(include={"credit", "licence", "url"}, exclude_none=True)


def load_mixture(
    recipe: RecipeFile, folders: list[Path], miner: str | None = None, *, taught: bool = False
) -> TrainingSet:
    """Read every dataset once. Its `path` is looked for in `folders`, and then on the Hub.

    Rows with no label are kept only if they will be `taught`.
    """
    mixer = _Mixer(recipe, folders, locate(miner) if miner else None, taught=taught)
    validation: list[LabelledRow] = []
    scale: list[LabelledRow] = []
    ordinary: list[int] = []
    untaught: list[range] = []
    foreign: list[range] = []
    described, lines = [], 0
    for dataset in recipe.dataset:
        first, lines = len(mixer.train), lines + dataset.own_line
        held, record = mixer.add(dataset, lines * dataset.own_line)
        own = range(first, len(mixer.train))
        ordinary += range(len(validation), len(validation) + len(held) * dataset.sets_threshold)
        untaught += [own] * (not dataset.taught)
        foreign += [own] * dataset.foreign
        validation += held
        scale += held * dataset.sets_scale
        described += [record] * bool(own)
    train, validation = mixer.train, validation + mixer.held_ratings.rows
    if not validation or train.weights.sum() < 1:
        raise ConceptXError(
            "The recipe leaves no rows to train on, or none to validate on. Add rows, or raise a weight."
        )
    description = {
        "sources": list(dict.fromkeys(entry["name"] for entry in described)),
        "datasets": described,
        "train_rows": len(train),
        "validation_rows": len(validation),
        "sha256": train.digest(),
    } | ({"miner": source_name(miner)} if miner else {})
    validating, scaling = _as_corpus(validation, recipe.concepts), _as_corpus(scale, recipe.concepts) if scale else None
    rules = recipe.toxic_concepts, recipe.flagging_concepts, recipe.swearing == "allow"
    return TrainingSet(recipe.concepts, train, validating, description, scaling, *rules, ordinary, untaught, foreign)
