import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.repair.arms import arm_corpora
from conceptx_hub.adapting.repair.comparison import compare
from conceptx_hub.adapting.repair.pool import Sentence
from conceptx_hub.audit.lexicons import save_lexicons
from conceptx_hub.cli.figures import print_arms
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.toxicity.manifest import Manifest
from tests.commands import run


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
    control = toxic ^ (row < 20)
    arms = compare(toxic, row < 50, {"control": control, "paper": control, "ours": toxic ^ (row < 5)})["arms"]
    assert arms["paper"]["f1_change"] == {"value": 0, "low": 0, "high": 0}
    assert arms["ours"]["fewer_errors_with_words"]["value"] == 0.75
    assert arms["ours"]["f1_change"]["low"] > 0


@pytest.mark.parametrize(("mistakes", "outcome"), [(5, "is higher"), (20, "cannot tell"), (45, "is LOWER")])
def test_the_outcome_is_said_in_words(capsys, mistakes, outcome):
    toxic, row = np.arange(100) % 2 == 0, np.arange(100)
    flags = {"control": toxic ^ (row < 20), "ours": toxic ^ (row < mistakes)}
    print_arms("rows", compare(toxic, row < 50, flags) | {"rows_behind_the_sets": 0})
    assert outcome in capsys.readouterr().out


def test_a_repair_writes_a_new_pair_and_leaves_the_old_one(tiny_pair, toy_data, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tiny_pair.rglob("*") if path.is_file()}

    before = files()
    (tmp_path / "a.csv").write_text("text,label\nSo rubbish today,0\nSo idiot,1\n")
    run("audit", tmp_path / "a.csv", "--model", tiny_pair, "--output", tmp_path / "audit")
    save_lexicons(tmp_path / "audit" / "lexicons.json", {"edited": ["rubbish"]})
    command = ("repair", tmp_path / "audit", "--train", toy_data, "--sentences", "20", "--rows", "40")
    with pytest.raises(ConceptXError, match="already exists"):
        run(*command, "--model", tiny_pair, "--output", tiny_pair)
    with pytest.raises(ConceptXError, match="another model"):
        run(*command, "--output", tmp_path / "repaired")
    printed = run(*command, "--model", tiny_pair, "--output", tmp_path / "repaired", "--folds", "2")
    report = json.loads((tmp_path / "repaired" / "repair.json").read_text())
    assert list(report["tests"][toy_data.name]["arms"]) == ["original", "control", "paper", "ours"]
    assert "original" in report["cross_validation"]["arms"].keys() & report["behaviour"].keys()
    assert report["thresholds"]["ours"] == report["thresholds"]["original"]  # 48 validation rows cannot set one.
    assert report["against_original"][toy_data.name]["outcome"] != "better"  # The original made no mistake.
    assert "The original and the repair" in printed
    assert report["cross_validation"]["rows"] == 240
    assert "harmless_swearing" in printed
    old, new = (
        ToxicityExplainer.from_pretrained(pair).explain("So idiot") for pair in (tiny_pair, tmp_path / "repaired")
    )
    assert new.toxic
    assert new.toxicity != old.toxicity
    assert files() == before


def test_the_arms_are_judged_as_their_users_would_see_them(tiny_pair, toy_data, tmp_path):
    pair = shutil.copytree(tiny_pair, tmp_path / "pair")
    manifest = Manifest.load(pair)
    # No toxicity reaches this threshold, so every flag comes from the concept.
    replace(manifest, thresholds=[1.0, *manifest.thresholds[1:]], flagging_concepts=["insult"]).save(pair)
    run("audit", toy_data, "--model", pair, "--output", tmp_path / "audit")
    save_lexicons(tmp_path / "audit" / "lexicons.json", {"edited": ["rubbish"]})
    options = ("--train", toy_data, "--sentences", "10", "--rows", "20", "--output", tmp_path / "new")
    run("repair", tmp_path / "audit", "--model", pair, *options)
    arms = json.loads((tmp_path / "new" / "repair.json").read_text())["tests"][toy_data.name]["arms"]
    test = load_corpus(toy_data, "test")
    for arm, model in (("original", pair), ("ours", tmp_path / "new")):
        flagged = np.array([result.toxic for result in ToxicityExplainer.from_pretrained(model).explain(test.texts)])
        assert arms[arm]["false_negatives"] == (test.toxic & ~flagged).sum() < test.toxic.sum()
        assert arms[arm]["false_positives"] == (~test.toxic & flagged).sum()


@pytest.mark.parametrize(("rows", "cause"), [(60, "Too few rows"), (240, "mostly overturned verdicts")])
def test_overturned_verdicts_alone_repair_nothing(tiny_pair, toy_data, tmp_path, rows, cause):
    corpus = load_corpus(toy_data, "train").sample(rows, 0)
    lines = (
        f"{text},{1 - label:g},{at % 2},{at % 2}"
        for at, (text, label) in enumerate(zip(corpus.texts, corpus.toxicity, strict=True))
    )
    (file := tmp_path / "overturned.csv").write_text("\n".join(["text,label,insult,grumble", *lines]))
    save_lexicons(tmp_path / "lexicons.json", {"edited": ["rubbish"]})
    run("audit", file, "--model", tiny_pair, "--lexicons", tmp_path / "lexicons.json", "--output", tmp_path / "audit")
    with pytest.raises(ConceptXError, match=f"{cause}.*Bring a random sample"):
        run("repair", tmp_path / "audit", "--train", file, "--model", tiny_pair, "--output", tmp_path / "repaired")
    assert not (tmp_path / "repaired").exists()
