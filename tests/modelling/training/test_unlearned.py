import csv
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.unlearned import unlearned_concepts
from conceptx_hub.toxicity.corpus_scores import Scores
from conceptx_hub.toxicity.manifest import SMALL, Manifest
from tests.commands import run
from tests.tiny import TRAINING_OPTIONS

KINDS = ["insult", "threat"]
LABELS = np.repeat([[1.0, 0], [0, 1], [0, 0]], 40, axis=0)
SOUND = 6 * LABELS - 3 + np.random.default_rng(0).normal(0, 0.5, LABELS.shape)


def faults(logits, gradients=(0.5, 0.5), labels=LABELS, known=()):
    manifest = replace(Manifest.load(SMALL), concepts=KINDS, thresholds=[0.5] * 3)
    logits = np.column_stack([logits.max(1), logits])
    scores = Scores(manifest, logits, expit(logits), np.broadcast_to(gradients, labels.shape), None, None, [], False)
    corpus = Corpus([""] * len(labels), labels.max(1), dict(zip(KINDS, labels.T, strict=True)))
    return unlearned_concepts(scores, corpus, known)


def test_sound_concepts_pass():
    assert faults(SOUND) == {}


def test_concepts_that_are_one_score_are_found_unless_their_labels_are_one_too():
    one_score = SOUND.max(1, keepdims=True) + np.array([0, -0.5])
    assert faults(one_score)["threat"] == "it rises and falls with insult (rank correlation 1.00)"
    assert list(faults(one_score)) == list(faults(one_score, known=KINDS)) == KINDS
    copied = SOUND[:, [1, 1]]
    assert list(faults(copied, known=["threat"])) == ["insult"]
    assert faults(one_score, labels=LABELS.max(1, keepdims=True).repeat(2, 1)) == {}


def test_a_concept_that_only_follows_the_verdict_is_found():
    follows = np.column_stack([SOUND[:, 0], 6 * LABELS.max(1) - 3])
    assert faults(follows) == {"threat": "it hardly tells its rows from other toxic ones (AUC 0.50)"}


@pytest.mark.parametrize("known", [(), KINDS])
def test_a_wrong_sign_and_a_concept_that_is_never_found_are_named(known):
    assert faults(SOUND, (0.5, -0.2), known=known) == {
        "threat": "it does not raise the verdict (median gradient -0.20)"
    }
    assert faults(SOUND - [0, 6], known=known) == {"threat": "it is found in none of its 40 held-out rows"}


def test_a_few_rows_neither_prove_a_new_concept_nor_disprove_a_known_one():
    rare = LABELS.copy()
    rare[42:80, 1] = np.nan
    assert faults(SOUND, labels=rare) == {"threat": "too few held-out rows to tell (2 of 82 have it)"}
    assert faults(SOUND, (0.5, -0.2), labels=rare, known=KINDS) == {}


def test_training_says_which_concept_it_did_not_learn_and_never_gives_it_as_a_reason(
    tiny_base, toy_data, tmp_path, caplog
):
    rng, data = random.Random(0), tmp_path / "data"
    data.mkdir()
    for split in ("train.csv", "validation.csv"):
        header, *rows = csv.reader((toy_data / split).read_text().splitlines())
        rows = [[*header, "threat"], *([*row, str(rng.randrange(2))] for row in rows)]
        (data / split).write_text("\n".join(map(",".join, rows)))
    run("train", data, "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
    assert "threat: it hardly tells its rows" in caplog.text
    assert "conceptx learn" in caplog.text
    results = ToxicityExplainer.from_pretrained(tmp_path / "pair").explain([row[1] for row in rows[1:]])
    assert any(result.concepts["threat"].present for result in results)
    assert not any("threat" in (result.reason or "") for result in results)
    assert "grumble" not in Manifest.load(tmp_path / "pair").unnamed_concepts
