import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.learning.learning import save_learned
from conceptx_hub.licences import licence_of
from conceptx_hub.modelling.training.mixture import load_mixture
from conceptx_hub.modelling.training.recipe_file import read_recipe_file
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.modelling.training.teacher import teacher_logits, with_teachers
from conceptx_hub.toxicity.learned import Learned, text_hashes
from conceptx_hub.toxicity.manifest import MULTILINGUAL, Manifest
from tests.commands import run
from tests.modelling.training.conftest import RECIPE


def taught(recipe, *teachers, rows=10_000):
    training_set = load_mixture(*read_recipe_file(recipe), taught=True)
    return with_teachers(training_set, list(map(str, teachers)), rows, RECIPES["adapter"])


def forum_row(training_set):
    (text,), (labels,) = training_set.train.take([len(training_set.train.weights) - 2])
    return text, labels


def said(model, text):
    result = ToxicityExplainer.from_pretrained(model).explain(text)
    return np.array([result.toxicity, *(score.probability for score in result.concepts.values())])


def with_forum_key(recipe, line):
    recipe.write_text(RECIPE.replace('text = "words"', f'text = "words"\n{line}'))


def test_a_teacher_fills_gaps_and_softens_labels_and_is_asked_once(recipe, tiny_pair, monkeypatch):
    text, labels = forum_row(taught(recipe, tiny_pair))
    toxicity, *concepts = said(tiny_pair, text)
    assert labels == pytest.approx([0.7 * 0.7 + 0.3 * toxicity, *concepts], abs=1e-3)
    monkeypatch.delattr(ToxicityExplainer, "from_pretrained")
    with_forum_key(recipe, "distilled_weight = 3")  # Another recipe of the same texts.
    again = taught(recipe, tiny_pair)
    assert forum_row(again)[1] == pytest.approx(labels)
    assert again.train.weights[-2:].tolist() == [3, 3]


def test_a_teacher_leaves_alone_the_datasets_that_it_cannot_read(recipe, tiny_pair):
    with_forum_key(recipe, "taught = false")
    training_set = load_mixture(*read_recipe_file(recipe))
    rows = range(len(training_set.train.weights))
    before, after = (
        np.nan_to_num(one.train.take(rows)[1], nan=-1) for one in (training_set, taught(recipe, tiny_pair))
    )
    assert np.flatnonzero((before != after).any(1)).tolist() == list(
        range(training_set.description["datasets"][0]["rows"])
    )


def test_a_teacher_is_loaded_once_for_all_its_parts(recipe, tiny_pair, tmp_path, monkeypatch):
    monkeypatch.setenv("CONCEPTX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("conceptx_hub.modelling.training.rows._ROWS_IN_A_PART", 10)
    loads, load = [], ToxicityExplainer.from_pretrained
    monkeypatch.setattr(ToxicityExplainer, "from_pretrained", lambda model: loads.append(model) or load(model))
    assert (taught(recipe, tiny_pair, rows=30).description["teacher"]["rows"], loads) == (30, [tiny_pair])


def test_teachers_share_the_rows_that_they_can_read_and_replace_an_own_line(recipe, tiny_pair, tiny_base, tmp_path):
    run("train", recipe, "--base", tiny_base, "--epochs", "1", "--output", other := tmp_path / "other")
    shutil.copytree(other, wide := tmp_path / "wide")
    replace(Manifest.load(other), languages=["de", "en"]).save(wide)
    with_forum_key(recipe, "own_line = true")
    both = taught(recipe, tiny_pair, wide)
    text, labels = forum_row(both)
    assert labels == pytest.approx(expit((logit(said(tiny_pair, text)) + logit(said(wide, text))) / 2), abs=2e-3)
    assert not both.train.lines.any()
    with_forum_key(recipe, "own_line = true\nforeign = true")
    assert forum_row(taught(recipe, tiny_pair, wide))[1] == pytest.approx(said(wide, text), abs=2e-3)


def test_a_teacher_passes_on_its_limits_of_use(recipe, tiny_pair, tmp_path):
    limited = shutil.copytree(tiny_pair, tmp_path / "limited")
    replace(Manifest.load(limited), training=Manifest.load(MULTILINGUAL).training).save(limited)
    forced = [licence_of({"data": taught(recipe, teacher).description}) for teacher in (tiny_pair, limited)]
    assert forced == [None, "openrail++"]


def test_rows_with_no_label_are_read_only_with_a_teacher(recipe, tiny_pair):
    recipe.write_text(RECIPE.rpartition("outputs =")[0] + "outputs = {}")
    assert len(load_mixture(*read_recipe_file(recipe)).description["datasets"]) == 1
    text, labels = forum_row(taught(recipe, tiny_pair))
    assert labels == pytest.approx(said(tiny_pair, text), abs=2e-3)


@pytest.mark.parametrize("kind", ["tiny_pair", "tiny_export"])
def test_a_teacher_teaches_the_verdicts_that_it_has_learned(recipe, kind, request, tmp_path):
    model, rng = request.getfixturevalue(kind), np.random.default_rng(0)
    weights = (rng.normal(0, spread, size).astype(np.float32) for spread, size in ((0.1, 32), (1, 1500)))
    term = Learned(*weights, np.float32([2]), text_hashes(["So calm"]))
    save_learned(replace(Manifest.load(model), learned=term, training={"learned": {}}), model, tmp_path / "learned")
    recipe.write_text(RECIPE.rpartition("outputs =")[0])
    training_set = taught(recipe, tmp_path / "learned")
    text, labels = forum_row(training_set)
    assert logit(labels) == pytest.approx(logit(said(tmp_path / "learned", text)), abs=0.02)
    assert abs(logit(labels[0]) - logit(said(model, text)[0])) > 0.2


def test_two_exports_of_a_pair_do_not_share_their_scores(tiny_pair, tiny_export, tmp_path, monkeypatch):
    run("export", "--model", tiny_pair, "--output", rounded := tmp_path / "int8")
    monkeypatch.setenv("CONCEPTX_CACHE", str(tmp_path / "cache"))
    texts = ["So the idiot walked home", "So calm", "So the river was rubbish"]
    exact, other = (teacher_logits(one, lambda _: texts, np.arange(3)) for one in (tiny_export, rounded))
    assert (exact != other).any()
