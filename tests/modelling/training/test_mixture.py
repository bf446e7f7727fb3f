import json
import math

import numpy as np
import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.repos import Release
from conceptx_hub.modelling.training.mixture import load_mixture
from conceptx_hub.modelling.training.recipe_file import read_recipe_file
from conceptx_hub.toxicity.manifest import SMALL_PAIR, Manifest
from tests.commands import run
from tests.modelling.training.conftest import RECIPE
from tests.tiny import TRAINING_OPTIONS


def test_each_dataset_feeds_its_outputs_at_its_weight(recipe, caplog):
    with caplog.at_level("INFO"):
        training_set = load_mixture(*read_recipe_file(recipe))
    rows = len(training_set.train.weights)
    texts, labels = training_set.train.take(range(rows))
    assert texts[-1] == "So calm"
    np.testing.assert_array_equal(labels[-2:], [[0.7, math.nan, math.nan], [0, math.nan, math.nan]])
    assert training_set.train.weights[[0, -2, -1]].tolist() == [1, 2, 0.5]
    assert rows + len(training_set.validation) == 242 + 61
    assert set(training_set.validation.texts).isdisjoint(texts[:-61])
    assert "left out 1 with no label; left out 1 over 40 characters" in caplog.text


def test_a_concept_learns_the_raters_share_and_nothing_from_missing_labels(recipe, tiny_base, tmp_path):
    run("train", recipe, "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
    rude, calm = ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(["So the river idiot", "So the river"])
    # The any-rater rule would give 1, and reading the forum's rows as 0 would give 0.26.
    assert rude.concepts["insult"].probability == pytest.approx(0.7, abs=0.12)
    assert (rude.toxic, calm.toxic) == (True, False)
    assert "Our raters" in Cards(Release("someone")).model("concept", tmp_path / "pair")


def test_a_pattern_picks_one_sentence_of_a_row(recipe):
    with (recipe.parent / "forum.csv").open("a") as forum:
        forum.write(f"\n{'So long. ' * 9}Get LOST now! Bye.;removed")
    recipe.write_text(RECIPE.replace("longest = 40", "longest = 40\nsentence = '(?i)get lost'"))
    training_set = load_mixture(*read_recipe_file(recipe))
    assert training_set.description["datasets"][1]["rows"] == 1
    assert training_set.train.take([len(training_set.train.weights) - 1])[0] == ["Get LOST now!"]


def test_the_miners_false_alarms_are_read_more(recipe, tiny_pair):
    with (recipe.parent / "forum.csv").open("a") as forum:
        forum.write("\nSo the calm river idiot;kept")
    recipe.write_text(RECIPE.replace("longest = 40", "longest = 40\nfalse_alarm_weight = 7"))
    mined, plain = (load_mixture(*read_recipe_file(recipe), miner).train for miner in (str(tiny_pair), None))
    assert mined.weights[-3:].tolist() == [2, 0.5, 7]
    assert plain.weights[-3:].tolist() == [2, 0.5, 0.5]


def go_on_from_small(recipe, output, setting):
    concepts = Manifest.load(SMALL_PAIR).concepts
    calm = ", ".join(f"{name} = 0" for name in concepts if name != "insult")
    recipe.write_text(
        f"concepts = {json.dumps(concepts)}\n[settings]\nmost_steps = 1\nlearning_rate = 1e-9\n{setting}\n[[dataset]]\n"
        f'path = "rated.csv"\noutputs = {{ toxicity = "share", insult = "share", {calm} }}'
    )
    run("train", recipe, "--start", SMALL_PAIR, "--output", output)


@pytest.mark.slow
def test_a_fresh_remainder_adds_the_same_odds_to_every_text(recipe, tmp_path):
    go_on_from_small(recipe, tmp_path / "pair", "summed_odds = true\nfresh_remainder = true")
    for result in ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(["Thanks.", "See you on Monday."]):
        shares = np.array([result.toxicity, *(one.probability for one in result.concepts.values())])
        verdict, *concepts = shares / (1 - shares)
        assert verdict - sum(concepts) == pytest.approx(np.exp(-4), abs=0.004)


def test_a_pair_goes_on_from_another_and_its_head_still_sums(recipe, tmp_path):
    go_on_from_small(recipe, tmp_path / "pair", "lowest_threshold = 0.97\nconcept_thresholds = { threat = 0.01 }")
    text = "What a stupid question."
    before, after = (ToxicityExplainer.from_pretrained(one).explain(text) for one in (SMALL_PAIR, tmp_path / "pair"))
    assert after.toxicity == pytest.approx(before.toxicity, abs=1e-3)
    manifest = Manifest.load(tmp_path / "pair")
    assert manifest.summed_odds
    assert (manifest.thresholds[0], manifest.thresholds[1 + manifest.concepts.index("threat")]) == (0.97, 0.01)
    assert manifest.training["earlier"][-1]["data"] == Manifest.load(SMALL_PAIR).training["data"]


def test_a_start_with_other_concepts_is_refused(recipe, tmp_path):
    with pytest.raises(ConceptXError, match=r"must begin with .*: obscene, .* They are: insult, grumble"):
        run("train", recipe, "--start", SMALL_PAIR, "--output", tmp_path / "pair")


@pytest.mark.parametrize(("keys", "taught"), [("", False), ("taught = false", True)])
def test_a_dataset_that_nothing_labels_is_refused(recipe, keys, taught):
    recipe.write_text(RECIPE.rpartition("outputs =")[0] + keys)
    with pytest.raises(ConceptXError, match=r"'forum\.csv' gives no training row: it has no `outputs`"):
        load_mixture(*read_recipe_file(recipe), taught=taught)


def test_a_recipe_extends_another_and_fills_frames(recipe, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "pets.csv").write_text("pet,legs\n{legs},4\n")
    (tmp_path / "mine" / "frames.txt").write_text("{pet} is {0.nice}\n")
    (tmp_path / "mine" / "mine.toml").write_text(
        'extends = "../recipe.toml"\n[settings]\nepochs = 7\n[[dataset]]\npath = "pets.csv"\nframes = "frames.txt"\n'
        "validates = false\noutputs = { insult = 0 }"
    )
    extended, folders = read_recipe_file(tmp_path / "mine" / "mine.toml")
    assert (extended.settings.epochs, len(extended.dataset)) == (7, 3)
    assert load_mixture(extended, folders).train.take([0])[0] == ["{legs} is {0.nice}"]
    (further := tmp_path / "further.toml").write_text('extends = "mine/mine.toml"')
    assert read_recipe_file(further)[0] == extended
    recipe.write_text('extends = "further.toml"')
    with pytest.raises(ConceptXError, match="extends itself"):
        read_recipe_file(further)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("weight = 2", "wieght = 2", "dataset 2 wieght: unknown key"),
        ("weight = 2", "sentence = '('", "dataset 2 sentence.*regular expression"),
        ('grumble"]', 'grumble"]\nsettings.seed = 1', "settings seed: unknown key"),
        ('grumble"]', 'grumble"]\nsettings.joined = 2', "settings joined: .* less than or equal to 1"),
        ("weight = 2", "weight = -2", "dataset 2 weight"),
        ("weight = 2", "weight = ", "as TOML.*line 13"),
        ('grumble = "moan"', 'grumbel = "moan"', "'grumbel' is not among the concepts"),
        (', grumble = "moan"', "", "no dataset feeds 'grumble'"),
        ('"moan"', '"moans"', "no column 'moans'.*`outputs` in the recipe"),
        ('text = "words"', 'text = "word"', "no column 'word'.*`text` in the recipe"),
        (", values = { Removed = 0.7, kept = 0 }", "", "'REMOVED' in column 'action' is not a label.*`values`"),
        ("forum.csv", "forums.csv", "no file 'forums.csv'"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(recipe, tmp_path, old, new, cause):
    recipe.write_text(RECIPE.replace(old, new))
    with pytest.raises(ConceptXError, match=cause):
        run("train", recipe, "--output", tmp_path / "pair")
