import json
import os
import subprocess
import sys

import numpy as np
import pytest
from transformers import pipeline

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.training import loop
from conceptx_hub.toxicity.training.data import load_training_data
from conceptx_hub.toxicity.training.recipes import RECIPES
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


@pytest.mark.parametrize("last_step", [25, 110], ids=["in the target", "in the concept model"])
def test_an_interrupted_run_resumes_to_the_same_weights(
    tiny_base, toy_data, tiny_pair, tmp_path, monkeypatch, last_step
):
    command = ("train", toy_data, "--base", tiny_base, "--output", tmp_path / "pair", *TRAINING_OPTIONS)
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
        run(*command, "--seed", "1")
    run(*command)
    assert len(steps) < 160 + 20  # Of 160 steps, less than one epoch is done twice.
    for name in ("target/model.safetensors", "concept.safetensors"):
        assert (tmp_path / "pair" / name).read_bytes() == (tiny_pair / name).read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["pair"]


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
    (tmp_path / "skewed.csv").write_text("text,toxic,insult\n" + "a,1,1\n" * 30 + "b,0,0\n" * 90 + "c,0.3,1\n" * 30)
    assert load_training_data(tmp_path / "skewed.csv", RECIPES["paper"]).train.texts == ["a"] * 27 + ["b"] * 27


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
        ("text,toxic\n" + "a,1\nb,0\n" * 10, "no concept columns"),
        ("text,toxic,insult\n" + "a,0,1\nb,0,0\n" * 10, "some toxic and some not"),
    ],
    ids=["no concepts", "one class"],
)
def test_unusable_data_is_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(ConceptXError, match=cause):
        run("train", tmp_path / "a.csv", "--output", tmp_path / "pair")
