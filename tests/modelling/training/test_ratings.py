import re

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.modelling.training.mixture import load_mixture
from conceptx_hub.modelling.training.ratings import KINDS, SCALE, rating_labels, text_key
from conceptx_hub.modelling.training.recipe_file import read_recipe_file
from conceptx_hub.toxicity.networks.architecture import layers
from conceptx_hub.toxicity.networks.pair import Pair
from tests.commands import run
from tests.conftest import ROOT
from tests.modelling.training.conftest import RECIPE
from tests.tiny import FILLER, TRAINING_OPTIONS


def test_the_rubric_states_the_scale_that_training_uses():
    rubric = (ROOT / "docs" / "rubric.md").read_text("utf-8")
    assert rubric.endswith((ROOT / "conceptx_hub/hub/templates/rubric.md.jinja").read_text("utf-8"))  # For the cards.
    assert tuple(map(float, re.findall(r"^\| \d \| ([\d.]+) \|", rubric, re.MULTILINE))) == SCALE
    assert dict(re.findall(r"^\| `(\w)` \| `(\w+)` \|", rubric, re.MULTILINE)) == KINDS


def test_the_first_letter_is_the_main_kind():
    toxicity, threat, obscene, insult = rating_labels("9to", ["toxicity", "threat", "obscene", "insult"])
    assert toxicity > threat > 0.9 > obscene > 0.5 > insult
    with pytest.raises(ConceptXError, match="'10i' is not a rating"):
        rating_labels("10i", ["toxicity"])


def test_ratings_join_their_texts_and_held_out_texts_are_left_out(recipe, tmp_path):
    (tmp_path / "ratings").mkdir()
    (tmp_path / "ratings" / "a.csv").write_text(f"key,rating\n{text_key('So calm')},0\n{text_key('So calm')},2\n")
    (tmp_path / "tests.txt").write_text("so, THE the idiot!\n")
    recipe.write_text(f'ratings = "ratings"\nrated_weight = 5\nheld_out = ["tests.txt"]\n{RECIPE}')
    train = load_mixture(*read_recipe_file(recipe)).train
    texts, labels = train.take(range(len(train.weights)))
    assert texts[-2:] == ["So calm"] * 2
    assert labels[-2:, 0].tolist() == pytest.approx([(SCALE[0] + SCALE[2]) / 2, 0])
    assert train.weights[-2:].tolist() == [5, 0.5]
    assert "So the the idiot" not in texts and "So the river idiot" in texts


def test_a_held_out_text_chooses_no_threshold_either(recipe, tmp_path):
    first, *others = load_mixture(*read_recipe_file(recipe)).validation.texts
    (tmp_path / "tests.txt").write_text(f"{first.upper()}\n")
    recipe.write_text(f'held_out = ["tests.txt"]\n{RECIPE}')
    assert load_mixture(*read_recipe_file(recipe)).validation.texts == [text for text in others if text != first]


@pytest.mark.parametrize(("own_line", "low", "high"), [("true", 0.75, 1), ("false", 0, 0.6)])
def test_lenient_raters_move_the_scale_unless_they_draw_their_own_line(tiny_base, tmp_path, own_line, low, high):
    pairs = [f"So {first} {second}" for first in FILLER for second in FILLER]
    rows = [f"{words} idiot,7i,0.2\n{words},0,0" for words in pairs * 2]
    (tmp_path / "rows.csv").write_text("\n".join(["text,rating,lenient", *rows]))
    (tmp_path / "recipe.toml").write_text(
        'concepts = ["insult"]\n[[dataset]]\npath = "rows.csv"\nrating = "rating"\n'
        f'[[dataset]]\npath = "rows.csv"\nweight = 2\nown_line = {own_line}\noutputs = {{ toxicity = "lenient" }}'
    )
    run("train", tmp_path / "recipe.toml", "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
    assert low < ToxicityExplainer.from_pretrained(tmp_path / "pair").explain("So the river idiot").toxicity < high


def test_a_pair_may_keep_only_its_encoders_lowest_layers(recipe, tmp_path):
    def train(count):
        settings = f'base = "sentence-transformers/all-MiniLM-L6-v2"\n[settings]\nmost_steps = 1\nlayers = {count}\n[['
        recipe.write_text(RECIPE.replace("[[", settings, 1))
        run("train", recipe, "--output", tmp_path / "pair")

    with pytest.raises(ConceptXError, match="fewer than 7 layers"):
        train(7)
    train(2)
    assert len(layers(Pair.load(tmp_path / "pair").networks.target)) == 2
