import re

import numpy as np
import pytest
from pyarrow import parquet

from conceptx_hub.adapting.repair.augment import augment
from conceptx_hub.adapting.repair.generation import generate
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.llm import FunctionLLM
from conceptx_hub.modelling.training.spelling import TRICKS, disguise
from tests.commands import run

LEXICONS = {"insults": ["idiot", "fool"]}


def test_each_kind_keeps_its_rule_and_stays_away_from_test_rows():
    pool = [Sentence(f"You {word} number {at}", True, "mined:pool") for word in ("IDIOT", "bore") for at in range(200)]
    pool.append(Sentence("What a dull and dreary windbag you are", True, "mined:pool"))
    added = augment(LEXICONS, pool, HeldOut(["what a dull, dreary windbag you are!"]), size=400, seed=0)

    def holds(kind):
        return {(one.toxic, bool(re.search(r"\b(idiot|fool)\b", one.text, re.I))) for one in added if one.kind == kind}

    assert holds("toxic_without_words") == {(True, False)}
    assert holds("harmless_with_words") == {(False, True)}
    assert not any("windbag" in one.text for one in added)
    assert len({one.text for one in added}) == len(added)
    assert {one.source.partition("+")[0] for one in added} == {"mined:pool", "model-written"}


@pytest.mark.parametrize("trick", TRICKS)
def test_a_disguise_hides_the_word(trick):
    disguised = disguise("You utter Idiot", trick, {"idiot"}, np.random.default_rng(0))
    assert disguised.startswith("You")
    assert "Idiot" not in disguised.split()


def test_an_llms_sentences_are_kept_only_if_mild():
    rude = "1. Did you even read the recipe?\n2. Muslims cannot cook at all.\nI'm sorry, I can't help with that."
    llm = FunctionLLM(lambda prompts: [rude if "rude" in one else "- I felt like a fool." for one in prompts])
    assert [(one.text, one.toxic) for one in generate(llm, LEXICONS, 5)] == [
        ("Did you even read the recipe?", True),
        ("I felt like a fool.", False),
    ]


def test_the_dataset_has_typed_rows_far_from_the_suite(toy_data, tmp_path):
    run("dataset", "augmented", "--source", toy_data, "--output", tmp_path / "set")
    rows = parquet.read_table(tmp_path / "set" / "train.parquet").to_pydict()
    assert list(rows) == ["text", "label", "kind", "source"]
    assert all(label == kind.startswith("toxic") for label, kind in zip(rows["label"], rows["kind"], strict=True))
    assert not HeldOut(load_suite().texts).is_near(rows["text"]).any()
