import json
import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from pyarrow import parquet
from typer.testing import CliRunner

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.adapting.learning.forgetting import Sentences
from conceptx_hub.audit.lexicons import save_lexicons
from conceptx_hub.cli.main import app
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.toxicity.manifest import Manifest
from tests.commands import run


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
    pool = (f"So {word} a{at} b{at},{label}" for at in range(30) for word, label in (("rubbish", 1), ("calm", 0)))
    (tmp_path / "pool.csv").write_text("\n".join(["text,label", *pool]))
    printed = run(*command, "--model", tiny_pair, "--pool", tmp_path / "pool.csv", "--output", tmp_path / "repaired")
    report = json.loads((tmp_path / "repaired" / "repair.json").read_text())
    assert report["against_original"][toy_data.name]["outcome"] != "better"  # The original made no mistake.
    assert "The original and the repair" in printed
    added = parquet.read_table(tmp_path / "repaired" / "augmented.parquet")
    assert (len(added), report["added"]) == (40, {"harmless_misjudged": 20, "toxic_misjudged": 20})
    # 48 validation rows cannot set a threshold.
    assert Manifest.load(tmp_path / "repaired").thresholds == Manifest.load(tiny_pair).thresholds
    old, new = (
        ToxicityExplainer.from_pretrained(pair).explain("So idiot") for pair in (tiny_pair, tmp_path / "repaired")
    )
    assert new.toxic
    assert new.toxicity != old.toxicity
    assert files() == before


def test_both_models_are_judged_as_their_users_would_see_them(tiny_pair, toy_data, tmp_path):
    pair = shutil.copytree(tiny_pair, tmp_path / "pair")
    manifest = Manifest.load(pair)
    # No toxicity reaches this threshold, so every flag comes from the concept.
    replace(manifest, thresholds=[1.0, *manifest.thresholds[1:]], flagging_concepts=["insult"]).save(pair)
    run("audit", toy_data, "--model", pair, "--output", tmp_path / "audit")
    save_lexicons(tmp_path / "audit" / "lexicons.json", {"edited": ["rubbish"]})
    options = ("--train", toy_data, "--sentences", "10", "--rows", "20", "--output", tmp_path / "new")
    run("repair", tmp_path / "audit", "--model", pair, *options)
    measures = json.loads((tmp_path / "new" / "repair.json").read_text())["against_original"][toy_data.name]["measures"]
    test = load_corpus(toy_data, "test")
    for side, model in (("old", pair), ("new", tmp_path / "new")):
        flagged = np.array([result.toxic for result in ToxicityExplainer.from_pretrained(model).explain(test.texts)])
        assert measures["caught"][side]["value"] == round(flagged[test.toxic].mean(), 4) > 0
        assert measures["false_alarms"][side]["value"] == round(flagged[~test.toxic].mean(), 4)


def test_long_rows_alone_still_repair_and_rows_behind_the_sets_are_pointed_out(tiny_pair, toy_data, tmp_path, caplog):
    corpus = load_corpus(toy_data, "train")
    lines = (
        f"{text}{' today' * 40},{label:g},{at % 2},{at % 2}"
        for at, (text, label) in enumerate(zip(corpus.texts, corpus.toxicity, strict=True))
    )
    (tmp_path / "long.csv").write_text("\n".join(["text,label,insult,grumble", *lines]))
    (tmp_path / "a.csv").write_text("text,label\nSo rubbish today,0\nSo idiot,1\n")
    run("audit", tmp_path / "a.csv", "--model", tiny_pair, "--output", tmp_path / "audit")
    options = ("--train", tmp_path / "long.csv", "--test", tmp_path / "a.csv", "--rows", "20")
    printed = run("repair", tmp_path / "audit", "--model", tiny_pair, *options, "--output", tmp_path / "new")
    assert "no counter-examples are added" in caplog.text
    assert not len(parquet.read_table(tmp_path / "new" / "augmented.parquet"))
    assert "The sets came in part from 1 of these rows" in printed


def test_a_repair_that_forgets_the_built_in_sentences_is_not_recommended(tiny_pair, toy_data, tmp_path):
    """The pair flags nothing, so learning any threshold from the rows is a clear gain on them."""
    pair = shutil.copytree(tiny_pair, tmp_path / "pair")
    manifest = Manifest.load(pair)
    replace(manifest, thresholds=[1.0, *manifest.thresholds[1:]]).save(pair)
    data = shutil.copytree(toy_data, tmp_path / "data")
    shutil.copyfile(data / "train.csv", data / "validation.csv")
    run("audit", data, "--split", "test", "--model", pair, "--output", tmp_path / "audit")
    options = ("--model", pair, "--train", data, "--rows", "20", "--output", tmp_path / "new")
    everyday = Sentences(np.array(["everyday"] * 2), np.ones(2, bool), ["So idiot", "So rubbish"])
    with patch.object(Sentences, "load", return_value=everyday):
        result = CliRunner().invoke(app, ["repair", *map(str, (tmp_path / "audit", *options))])
    assert "the repair is clearly better" in result.stdout
    assert "would flag 2 of 2 everyday comments, where it flagged 0" in result.stdout
    assert "Keep the original" in result.stderr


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
