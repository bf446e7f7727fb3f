import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from transformers import pipeline

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.modelling.training import loop
from conceptx_hub.modelling.training.data import read_training_data
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.pair import Pair
from tests.commands import run
from tests.tiny import TRAINING_OPTIONS

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def held_out_auc(pair, data):
    return json.loads(run("evaluate", data, "--model", pair, "--json"))["all_rows"]["target"]["auc"]["value"]


def test_training_learns_the_datas_own_concepts(tiny_pair, toy_data):
    report = json.loads(run("evaluate", toy_data, "--model", tiny_pair, "--json"))["all_rows"]
    assert report["target"]["accuracy"]["value"] > 0.9
    assert list(report["concepts"]["by_concept"]) == ["insult", "grumble"]
    assert report["logistic_regression"]["macro_f1"]["value"] > 0.6


@pytest.fixture(scope="module")
def two_top_pair(tiny_base, toy_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-tops") / "pair"
    run("train", toy_data, "--base", tiny_base, "--output", folder, *TRAINING_OPTIONS, "--concept-epochs", "2")
    return folder


@pytest.mark.parametrize("last_step", [25, 110], ids=["in the target", "in the concept model"])
def test_an_interrupted_run_resumes_to_the_same_weights(
    tiny_base, toy_data, two_top_pair, tmp_path, monkeypatch, last_step
):
    command = ("train", toy_data, "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
    command += ("--concept-epochs", "2")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    steps, step = [], loop._Trainer.step

    def counted(*arguments):
        steps.append(None)
        if len(steps) == last_step:
            raise SystemError
        return step(*arguments)

    monkeypatch.setattr(loop._Trainer, "step", counted)
    with pytest.raises(SystemError):
        run(*command)
    assert not (tmp_path / "pair").exists()
    with pytest.raises(ConceptXError, match="other data or settings"):
        run(*command, "--seed", "2")
    run(*command)
    assert len(steps) == 120 + 1  # Only the step that failed is done twice.
    for name in ("target/model.safetensors", "concept.safetensors"):
        assert (tmp_path / "pair" / name).read_bytes() == (two_top_pair / name).read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["pair"]


@pytest.mark.slow
def test_two_processes_train_one_pair(tiny_base, toy_data, tmp_path):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    train = ["-m", "conceptx_hub", "train", toy_data, "--base", tiny_base, "--output", tmp_path / "pair"]
    subprocess.run([*launch, *train, *TRAINING_OPTIONS], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert json.loads((tmp_path / "pair" / "conceptx.json").read_text())["training"]["processes"] == 2
    assert held_out_auc(tmp_path / "pair", toy_data) > 0.95


def test_the_papers_recipe_tunes_every_weight_on_balanced_rows(tiny_base, toy_data, tmp_path):
    options = ("--recipe", "paper", "--learning-rate", "0.003", "--batch-size", "8")
    run("train", toy_data, "--base", tiny_base, "--output", tmp_path / "pair", *options)
    assert held_out_auc(tmp_path / "pair", toy_data) > 0.95
    assert not Manifest.load(tmp_path / "pair").rater_shares
    (tmp_path / "skewed.csv").write_text("text,toxic,insult\n" + "a,1,1\n" * 30 + "b,0,0\n" * 90 + "c,0.3,1\n" * 30)
    assert read_training_data(tmp_path / "skewed.csv", RECIPES["paper"]).train.texts == ["a"] * 27 + ["b"] * 27


@pytest.mark.slow
def test_a_users_classifier_keeps_its_probabilities_and_gains_concepts(toy_data, tmp_path):
    options = ("--target", SENTIMENT, "--toxic-label", "negative", "--rows", "96", "--batch-size", "8")
    run("train", toy_data, "--output", tmp_path / "pair", *options)
    texts = ["So the idiot walked home", "So we walked home after lunch", "So the river was rubbish"]
    results = ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(texts)
    theirs = pipeline("text-classification", SENTIMENT, top_k=None)(texts)
    negative = [next(one["score"] for one in labels if one["label"] == "NEGATIVE") for labels in theirs]
    np.testing.assert_allclose([result.toxicity for result in results], negative, atol=1e-4)
    assert np.argmax([result.concepts["insult"].probability for result in results]) == 0
    with pytest.raises(ConceptXError, match="distilbert"):
        run("export", "--model", tmp_path / "pair", "--output", tmp_path / "onnx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,toxic,insult\n" + "a,1,0\nb,0,0\n" * 10, "rows with it and rows without"),
        ("text,toxic,insult\n" + "a,0,1\nb,0,0\n" * 10, "some toxic and some not"),
    ],
    ids=["a concept that never occurs", "one class"],
)
def test_unusable_data_is_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(ConceptXError, match=cause):
        run("train", tmp_path / "a.csv", "--concepts", "insult", "--output", tmp_path / "pair")


def test_a_truncated_checkpoint_is_named(tiny_base, toy_data, tmp_path):
    (tmp_path / "pair.checkpoints").mkdir()
    (tmp_path / "pair.checkpoints" / "target.safetensors").write_bytes(b"\xf0\x01\0\0\0\0\0\0{")
    with pytest.raises(ConceptXError, match=r"target\.safetensors' is damaged"):
        run("train", toy_data, "--base", tiny_base, "--output", tmp_path / "pair")


def test_an_overlong_validation_text_is_left_out_before_training(toy_data, tmp_path, caplog):
    data = shutil.copytree(toy_data, tmp_path / "data")
    with (data / "validation.csv").open("a") as file:
        file.write(f"99,{'calm ' * 30_000},0,0,0\n")
    assert len(read_training_data(data, RECIPES["adapter"]).validation) == 48
    assert "Skipped 1 row whose text is over" in caplog.text


def test_an_adapter_pins_its_base(toy_data, tmp_path):
    base = "sentence-transformers/all-MiniLM-L6-v2"
    run("train", toy_data, "--base", base, "--output", tmp_path / "pair", "--rows", "24", "--epochs", "1")
    manifest = Manifest.load(tmp_path / "pair")
    assert manifest.storage["revision"] == Path(hf_hub_download(base, "config.json")).parent.name
    assert Pair.load(tmp_path / "pair").source.revision == manifest.storage["revision"]
    replace(manifest, storage=manifest.storage | {"revision": "0" * 40}).save(tmp_path / "pair")
    with pytest.raises(ConceptXError, match="all-MiniLM"):
        Pair.load(tmp_path / "pair")


@pytest.mark.slow
def test_text_and_label_alone_get_model_labelled_concepts(tiny_base, toy_data, tmp_path):
    rows = [line.split(",")[1:3] for line in (toy_data / "test.csv").read_text().splitlines()]
    (tmp_path / "plain.csv").write_text("\n".join(map(",".join, rows)))
    run("train", tmp_path / "plain.csv", "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
    manifest = ToxicityExplainer.from_pretrained(tmp_path / "pair").scorer.manifest
    assert "identity_attack" in manifest.concepts
    assert manifest.training["concept_labels"] == "model-labelled"
