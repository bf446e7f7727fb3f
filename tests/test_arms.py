"""The experiments that set a repair beside its baselines."""

import re

import numpy as np
import pytest

from benchmarks import folds
from benchmarks.paper.arms import arm_corpora, compare, print_arms, without_words
from benchmarks.repair import compare_arms
from conceptx_hub.adapting.repair.inputs import plan_repair
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence, load_pools
from conceptx_hub.audit.lexicons import save_lexicons
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.toxicity.networks.target import Target
from tests.commands import run

LEXICONS = {"insults": ["idiot", "fool"]}


def test_the_papers_sentences_are_toxic_and_hold_no_word():
    words = ("Fool", "bore", "friend")
    pool = [Sentence(f"You {word} number {at}", word != "friend", "mined:pool") for word in words for at in range(300)]
    added = without_words(LEXICONS, pool, HeldOut(["unrelated"]), size=300, seed=0)
    assert len(added) == 300
    assert all(one.toxic and not re.search(r"\b(idiot|fool)\b", one.text, re.I) for one in added)


def test_arms_take_equal_steps_on_shared_rows():
    train = Corpus([f"row {at}" for at in range(10)], np.tile([0.0, 0.8], 5))
    rude, kind = Sentence("rude", True, "llm"), Sentence("kind", False, "llm")
    arms = arm_corpora(train, {"ours": [rude, kind], "control": [], "paper": [rude]}, rows=4, seed=0)
    assert [len(corpus) for corpus in arms.values()] == [6, 6, 6]
    assert arms["ours"].texts == [*arms["control"].texts[:4], "rude", "kind"]
    assert arms["paper"].texts == [*arms["control"].texts[:5], "rude"]
    assert arms["ours"].toxicity[-2:].tolist() == pytest.approx([0.8, 0])


def test_the_comparison_is_paired():
    toxic, row = np.arange(100) % 2 == 0, np.arange(100)
    test, control = Corpus(["fool"] * 50 + ["friend"] * 50, toxic * 1.0), toxic ^ (row < 20)
    arms = compare(test, LEXICONS, {"control": control, "paper": control, "ours": toxic ^ (row < 5)})["arms"]
    assert arms["paper"]["f1_change"] == {"value": 0, "low": 0, "high": 0}
    assert arms["ours"]["fewer_errors_with_words"]["value"] == 0.75
    assert arms["ours"]["f1_change"]["low"] > 0


@pytest.mark.slow
def test_every_arm_is_trained_and_judged(tiny_pair, toy_data, tmp_path, capsys):
    run("audit", toy_data, "--model", tiny_pair, "--output", tmp_path / "audit")
    save_lexicons(tmp_path / "audit" / "lexicons.json", LEXICONS)
    options = {"model": str(tiny_pair), "pool": [str(toy_data)], "test": None, "sentences": 5, "rows": 20, "seed": 0}
    tests = compare_arms(plan_repair(tmp_path / "audit", str(toy_data), **options), 20, tmp_path / "arms")
    assert list(tests) == [toy_data.name, "behaviour suite"]
    assert list(tests[toy_data.name]["arms"]) == ["original", "control", "paper", "pool", "ours"]
    print_arms("rows", tests[toy_data.name])
    assert "f1 change" in capsys.readouterr().out


@pytest.mark.slow
def test_each_row_gets_a_verdict_from_each_arm_of_the_folds(tiny_base, toy_data, tmp_path, monkeypatch):
    monkeypatch.setattr(folds, "FOLDS", 2)
    monkeypatch.setattr(folds, "SENTENCES", 5)
    rows, validation, pool = load_corpus(toy_data, "test"), load_corpus(toy_data, "validation"), load_pools([toy_data])
    flags = folds.cross_validate(
        Target(str(tiny_base)), rows, validation, LEXICONS, pool, lambda texts: np.ones(len(texts)), tmp_path
    )
    assert {arm: len(own) for arm, own in flags.items()} == dict.fromkeys(("control", "paper", "ours"), len(rows))
