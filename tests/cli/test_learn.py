import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.learning.forgetting import Sentences, identity_ids
from conceptx_hub.adapting.learning.learning import unlearned
from conceptx_hub.adapting.learning.lesson import read_verdicts
from conceptx_hub.cli.main import app
from conceptx_hub.data.opening import open_table
from conceptx_hub.toxicity.manifest import MULTILINGUAL, Manifest
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.forum import TAUNT, save, verdicts

FOREIGN = [
    ("Muchas gracias por la respuesta, me ha ayudado mucho con el trabajo.", False),
    ("Du bist wirklich ein Idiot, und jeder hier weiß das.", True),
    ("Asante sana kwa jibu lako, limenisaidia sana katika kazi yangu ya wiki hii.", False),
]


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    """A folder with a policy that was calibrated on `multilingual`, and a model that has learned under it."""
    folder = tmp_path_factory.mktemp("forum")
    calibration = {"model": "multilingual", "fingerprint": Manifest.load(MULTILINGUAL).fingerprint}
    Policy(0.4, block=["marmalade"], calibration=calibration).save(folder / "policy.json")
    rows, options = save(folder / "rows.csv", verdicts(100, 0) + FOREIGN), ("--policy", folder / "policy.json")
    (folder / "printed").write_text(run("learn", rows, *options, "--output", folder / "model"))
    return folder


def test_it_learns_a_taunt_names_its_words_and_keeps_the_policy(forum, caplog):
    old, new = (ToxicityExplainer.from_pretrained(one, policy=forum / "policy.json") for one in (None, forum / "model"))
    assert (old.explain(TAUNT).toxic, new.explain(TAUNT).toxic) == (False, True)
    assert {word.text for word in new.explain(TAUNT).top_words()} & {"tutorial", "potato"}
    texts = ["Your build is ready, thanks", "I will kill you.", "Marmalade", "My neighbours are Muslims."]
    assert [result.toxic for result in new.explain(texts)] == [False, True, True, False]
    assert "needs calibrating" not in caplog.text
    assert "clearly better" in (forum / "printed").read_text()
    assert not any(b"time, potato" in file.read_bytes() for file in (forum / "model").iterdir())


def test_the_model_carries_multilinguals_licence(forum):
    assert "Attachment A" in (forum / "model" / "LICENSE-OPENRAIL").read_text("utf-8")


def test_it_uses_the_verdicts_in_every_language_and_keeps_the_others(forum):
    new = ToxicityExplainer.from_pretrained(forum / "model")
    assert new.scorer.manifest.learned.was_fitted_on([text for text, _ in FOREIGN]).all()
    assert "Learned from 103 rows" in (forum / "printed").read_text()
    texts = ["Te mataré cuando te vea", "Tu es un crétin.", "Mis vecinos son musulmanes."]
    assert [result.toxic for result in new.explain(texts)] == [True, True, False]


def test_no_piece_of_an_identitys_name_can_be_learned(multilingual):
    tokenizer = multilingual.scorer.backend.tokenizer
    ignored = identity_ids(tokenizer, multilingual.scorer.manifest.languages)
    assert set(tokenizer.encode("jews mexicans judíos Frauen 穆斯林", add_special_tokens=False).ids) <= ignored
    assert len(ignored) < tokenizer.get_vocab_size() / 100


def test_calibrating_refuses_the_rows_that_the_model_learned(forum, tmp_path):
    with pytest.raises(ConceptXError, match="rows that you kept apart"):
        run("calibrate", forum / "rows.csv", "--model", forum / "model", "--output", tmp_path / "policy.json")


def test_after_calibrating_it_still_learns_that_swearing_is_removed(tmp_path):
    rows = [
        (text.replace("tutorial time, potato", "holy fucking shit, wow"), toxic) for text, toxic in verdicts(100, 0)
    ]
    file, policy = save(tmp_path / "rows.csv", [*rows, ("What a stupid idea.", False)]), tmp_path / "policy.json"
    run("calibrate", file, "--output", policy)
    assert "no longer excuses it" in run("learn", file, "--policy", policy, "--output", tmp_path / "model")
    old, new = (ToxicityExplainer.from_pretrained(one, policy=policy) for one in (None, tmp_path / "model"))
    assert [one.explain("This is fucking brilliant").toxic for one in (old, new)] == [False, True]


@pytest.mark.slow
def test_learning_does_not_make_removals_less_precise(tmp_path):
    """The moderators keep some rows that are flagged, though not removed, until learning the taunt lifts them."""
    kept = [(text.replace("potato", "potato, liar"), False) for text, _ in verdicts(60, 5) if "potato" in text][:6]
    file = save(tmp_path / "rows.csv", verdicts(160, 0) + kept)
    Policy(remove_threshold=0.85).save(tmp_path / "policy.json")
    with pytest.raises(ConceptXError, match="would remove too many harmless comments"):
        run("learn", file, "--policy", tmp_path / "policy.json", "--output", tmp_path / "model")

    eager = shutil.copytree(MULTILINGUAL, tmp_path / "eager")
    replace(Manifest.load(eager), remove_threshold=0.85, removing_concepts=[]).save(eager)
    assert "remove_threshold is raised" in run("learn", file, "--model", eager, "--output", tmp_path / "model")
    assert unlearned(Manifest.load(tmp_path / "model")).remove_threshold == 0.85
    results = ToxicityExplainer.from_pretrained(tmp_path / "model").explain([text for text, _ in kept])
    assert {result.action for result in results} == {"review"}
    assert min(result.toxicity for result in results) > 0.85


def test_compare_fails_only_for_a_worse_model_and_leaves_out_learned_rows(forum, tmp_path):
    rows = save(tmp_path / "rows.csv", [*verdicts(100, 0)[:7], *verdicts(60, 1)])
    found = json.loads(run("compare", rows, forum / "model", "--json", "--output", tmp_path / "differ.csv"))
    assert (found["outcome"], found["harmless_rows"] + found["toxic_rows"]) == ("better", 60)
    assert [row["text"] for row in open_table(tmp_path / "differ.csv").rows()] == [
        one["text"] for one in found["differences"]
    ]
    Policy(0.001).save(tmp_path / "everything.json")
    result = CliRunner().invoke(app, ["compare", str(rows), "--new-policy", str(tmp_path / "everything.json")])
    assert (result.exit_code, "clearly WORSE" in result.stdout) == (1, True)


def shuffled_labels():
    rng = random.Random(0)
    return [(text, rng.random() < 0.3) for text, toxic in verdicts(90, 2) if not toxic]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (verdicts(30, 2), "Too few rows.*random sample"),
        ([(f"{text}", "idiot" not in text) for text, toxic in verdicts(200, 2) if toxic], "overturned.*upheld"),
        (shuffled_labels(), "no clear gain.*Bring more"),
    ],
    ids=["few", "overturned", "noise"],
)
def test_rows_that_teach_nothing_good_write_nothing(rows, cause, tmp_path):
    with pytest.raises(ConceptXError, match=cause):
        run("learn", save(tmp_path / "rows.csv", rows), "--output", tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


@pytest.mark.slow
def test_a_later_week_is_judged_on_its_new_rows_and_needs_the_earlier_ones(forum, tmp_path):
    first, second = forum / "rows.csv", save(tmp_path / "new.csv", verdicts(80, 3))
    options = ("--model", forum / "model", "--policy", forum / "policy.json", "--output", tmp_path / "next")
    for files, cause in (([first], "Only 0 of these rows are new"), ([second], "give the earlier files too")):
        with pytest.raises(ConceptXError, match=cause):
            run("learn", *files, *options)
    assert "on the rows that are new to yours" in run("learn", first, second, *options)
    assert ToxicityExplainer.from_pretrained(tmp_path / "next").explain(TAUNT).toxic


def test_a_week_with_no_verdicts_is_passed_over(tmp_path):
    (quiet := tmp_path / "week-02.jsonl").touch()
    assert read_verdicts([save(tmp_path / "a.csv", [("one", 1), ("two", 0)]), quiet], "train", print).texts == [
        "one",
        "two",
    ]
    with pytest.raises(ConceptXError, match="week-02"):
        read_verdicts([quiet], "train", print)


def test_the_last_verdict_on_a_text_counts(tmp_path):
    files = save(tmp_path / "a.csv", [("one", 1), ("two", 0)]), save(tmp_path / "b.csv", [("three", 1), ("One!", 0)])
    corpus = read_verdicts(files, "train", (said := []).append)
    assert (corpus.texts, corpus.toxic.tolist()) == (["two", "three", "One!"], [False, True, False])
    assert said == ["Left out 1 row whose text comes again: its last verdict counts."]


@pytest.mark.parametrize("english", [True, False])
@pytest.mark.parametrize("case", ["everyday", "identity_mention", "plain_insult", "plain_threat"])
def test_a_model_that_has_forgotten_is_refused(case, english):
    sentences = Sentences.load(Manifest.load(MULTILINGUAL).languages)
    before = np.isin(sentences.cases, ["plain_insult", "plain_threat"])
    assert sentences.flagged(before, before)["plain insults"] == {"sentences": 50, "old": 50, "new": 50}
    changed = (sentences.cases == case) & (sentences.english == english) & (np.arange(len(before)) % 4 == 0)
    with pytest.raises(ConceptXError, match="Nothing was written" if english else "in other languages"):
        sentences.flagged(before, before ^ changed)
