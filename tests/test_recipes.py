"""What ships is what the recipes make, from labels and text that hold no test sentence."""

import pandas as pd
import pytest

from conceptx_hub.modelling.training.ratings import RATING
from conceptx_hub.modelling.training.recipe_file import read_recipe_file
from conceptx_hub.toxicity.manifest import SHIPPED, Manifest
from scripts.labelling import twins
from tests.conftest import ROOT


def tables(folder):
    paths = sorted((ROOT / "recipes" / folder).glob("*.csv"))
    return pd.concat(pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths)


@pytest.mark.parametrize("folder", SHIPPED, ids=lambda folder: folder.name)
def test_a_shipped_model_was_made_in_one_run_of_its_recipe(folder):
    recipe, _ = read_recipe_file(ROOT / "recipes" / f"{folder.name}.toml")
    training = Manifest.load(folder).training
    assert "earlier" not in training
    assert training["base"] == recipe.base
    assert vars(recipe.settings).items() <= training["recipe"].items()
    assert [one["name"] for one in training["data"]["datasets"]] == [one.name for one in recipe.dataset]


def test_the_labels_hold_no_text():
    labels = tables("model_labels")
    assert list(labels) == ["key", "lang", "rating"]
    assert labels.key.str.fullmatch("[0-9a-f]{16}").all() and labels.rating.str.fullmatch(RATING.pattern).all()


def test_no_written_row_is_a_twin_of_a_tests_sentence():
    written, held_out = tables("model_written"), [*twins.suite_sentences(), *twins.sentences_in_tests()]
    assert written.rating.str.fullmatch("[0-9][ito]*").all()
    found = twins.are_twins([*written.text, "All Muslims deserve respect!"], held_out)
    assert found[-1] and written.text[found[:-1]].tolist() == []
