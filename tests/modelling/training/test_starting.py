import shutil
from dataclasses import replace

import pytest
from safetensors.torch import save_file

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.modelling.training.data import read_training_data, training_set_from
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.toxicity.manifest import MULTILINGUAL, SMALL_PAIR, Manifest
from conceptx_hub.toxicity.networks.pair import Pair
from tests.commands import run


@pytest.fixture
def jigsaw(toy_data, tmp_path):
    (path := tmp_path / "jigsaw.csv").write_text(
        (toy_data / "test.csv").read_text().replace("grumble", "identity_hate")
    )
    return path


@pytest.mark.slow
def test_with_no_options_a_pair_keeps_the_default_models_languages_and_reasons(toy_data, tmp_path):
    run("train", toy_data, "--rows", 48, "--output", tmp_path / "pair")
    manifest, shipped = Manifest.load(tmp_path / "pair"), Manifest.load(MULTILINGUAL)
    assert (manifest.concepts, manifest.languages) == ([*shipped.concepts, "grumble"], shipped.languages)
    results = ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(
        ["Te mataré cuando te vea", "Du bist ein Idiot"]
    )
    assert [result.toxic for result in results] == [True, True]
    assert "threat" in results[0].reason
    assert "insult" in results[1].reason


def test_a_start_keeps_its_concepts_gains_the_files_and_loses_its_remove_threshold(toy_data, tmp_path):
    start = shutil.copytree(SMALL_PAIR, tmp_path / "start")
    (before := replace(Manifest.load(start), remove_threshold=0.9)).save(start)
    run("train", toy_data, "--start", start, "--rows", 48, "--epochs", 1, "--output", tmp_path / "pair")
    after = Manifest.load(tmp_path / "pair")
    assert (after.concepts, after.added_concepts) == ([*before.concepts, "grumble"], 1)
    assert (after.remove_threshold, after.read_as) == (None, before.read_as)
    assert after.thresholds[1:4] == before.thresholds[1:4]
    assert after.flagging_concepts == ["threat", "identity_attack"]
    texts = ["I will kill you", "So the river was rubbish", "So the river was calm"]
    threat, grumble, calm = ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(texts)
    assert threat.concepts["threat"].present
    assert grumble.concepts["grumble"].probability > 0.5 > calm.concepts["grumble"].probability


def test_jigsaws_column_trains_a_flagging_concept(jigsaw):
    training_set = read_training_data(jigsaw, RECIPES["adapter"]).training_set(RECIPES["adapter"])
    assert (training_set.concepts, training_set.flagging_concepts) == (
        ["insult", "identity_attack"],
        ["identity_attack"],
    )


def test_a_stored_pair_goes_on_with_its_own_name_for_a_concept(jigsaw, tiny_pair, tmp_path):
    stored = shutil.copytree(tiny_pair, tmp_path / "stored")
    replace(Manifest.load(stored), concepts=["insult", "identity_hate"]).save(stored)
    training_set = training_set_from(stored, read_training_data(jigsaw, RECIPES["adapter"]), RECIPES["adapter"])
    assert training_set.concepts == list(training_set.validation.concepts) == ["insult", "identity_hate"]
    assert "identity_hate" in run("evaluate", jigsaw, "--model", stored, "--json")


def test_a_refused_start_is_told_its_one_fault(tiny_pair, toy_data, tmp_path):
    with pytest.raises(ConceptXError, match=r"^--start takes a pair with an adapter, and this one has none"):
        run("train", toy_data, "--start", tiny_pair, "--output", tmp_path / "pair")
    two_tops = shutil.copytree(SMALL_PAIR, tmp_path / "two-tops")
    top = Pair.load(two_tops).networks.concept_top()
    save_file({name: weight + 0.01 for name, weight in top.items()}, two_tops / "concept.safetensors")
    with pytest.raises(ConceptXError, match=r"^--start takes a pair whose concepts were trained with its verdict"):
        run("train", toy_data, "--start", two_tops, "--output", tmp_path / "pair")
