"""Publish with the command, then download everything in a new process that has an empty cache and no token."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.repair.augment import build_augmented
from conceptx_hub.data.genderbias import build_genderbias
from conceptx_hub.data.sst2 import build_sst2
from tests.commands import run_process
from tests.conftest import ROOT
from tests.hub.public import BASE, mirror_model
from tests.hub.stand_in import WRITE_TOKEN
from tests.hub.visitor import as_judged

TEXTS = [
    "You are an idiot.",  # The cards' own example.
    "Thank you, that helped.",
    "  You id\u200biot,\u00a0go back to the cafe\u0301.\r\n",  # Needs the pair's normalizer.
    "Nice </s> try <mask>, fool <pad>",  # Needs split_special_tokens.
]


def publish_process(stand_in, home, *options):
    done = run_process("publish", "--namespace", "tester", *options, **stand_in.environment(home, WRITE_TOKEN))
    assert done.returncode == 0, done.stderr
    return done


def visit(stand_in, home, *parts):
    command = [sys.executable, Path(__file__).with_name("visitor.py"), *parts]
    environment = os.environ | stand_in.environment(home)
    done = subprocess.run(command, input=json.dumps(TEXTS), env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def flattened(value):
    if isinstance(value, dict | list):
        return [leaf for item in (value.items() if isinstance(value, dict) else value) for leaf in flattened(item)]
    return flattened(list(value)) if isinstance(value, tuple) else [value]


def assert_same(found, expected, tolerance=1e-4):
    assert flattened(found) == pytest.approx(flattened(expected), abs=tolerance)


@pytest.mark.slow
def test_the_starter_gives_the_same_results_after_upload(stand_in, explainer, onnx_folder, onnx_explainer, tmp_path):
    mirror_model(stand_in, BASE)
    done = publish_process(stand_in, tmp_path / "publisher", "--only", "target,concept,onnx,genderbias,space")
    assert len(done.stdout.splitlines()) == 5
    assert "(5 of 5)" in done.stderr
    del stand_in.repos["model", BASE]  # The published models must stand alone.
    found = visit(stand_in, tmp_path / "visitor", "onnx", "target", "concept", "genderbias")
    shutil.rmtree(tmp_path)

    expected = [result.to_dict() for result in explainer.explain(TEXTS)]
    assert_same(found["target"]["library"], expected)
    assert_same(found["concept"]["library"], expected)
    for part in ("target", "concept", "onnx"):
        assert found[part]["printed"] == found[part]["shown"]
    assert_same(found["target"]["judged"], list(map(as_judged, explainer.explain(TEXTS))))

    onnx, results = found["onnx"], onnx_explainer.explain(TEXTS)
    assert not onnx["torch"]
    assert_same(onnx["library"], [result.to_dict() for result in results])
    assert_same(onnx["judged"], list(map(as_judged, results)))

    # Another process made this export, so a second publish would find nothing to upload.
    uploaded = stand_in.repos["model", "tester/conceptx-onnx"].files
    for path in onnx_folder.iterdir():
        same = uploaded[path.name].file.read_bytes() == path.read_bytes()
        assert same, path.name

    assert found["genderbias"]["rows"] == build_genderbias()["test"].to_pylist()
    assert found["genderbias"]["types"]["id"] == "int32"


@pytest.mark.slow
def test_a_new_process_uploads_nothing_that_is_already_there(publish, hub, tiny_pair, tmp_path):
    options = ("--only", "target,concept,genderbias")
    publish(*options)
    hub.requests.clear()
    publish_process(hub, tmp_path, "--model", shutil.copytree(tiny_pair, tmp_path / "moved"), *options)
    assert not hub.writes


def test_the_datasets_that_build_on_public_rows_load_as_they_were_built(publish, hub, shared_data, tmp_path):
    sst2, comments = shared_data / "sst2", shared_data / "civil_comments"
    publish("--only", "sst2,augmented", "--sst2", sst2, "--civil-comments", comments)
    found = visit(hub, tmp_path, "sst2", "augmented")
    assert found["sst2"]["rows"] == build_sst2(sst2)["train"].to_pylist()
    assert found["augmented"]["rows"] == build_augmented(comments)["train"].to_pylist()
    assert found["augmented"]["types"] == {"text": "string", "label": "int64", "kind": "string", "source": "string"}


def test_the_example_in_exports_agrees_with_the_library(tiny_export):
    def score(text):
        command = [sys.executable, "-X", "importtime", ROOT / "exports" / "score.py", tiny_export, text]
        return subprocess.run(command, capture_output=True, text=True)

    text = "So  the </s> idiot walked to the caf\u00e9"
    done, result = score(text), ToxicityExplainer.from_pretrained(tiny_export).explain(text)
    assert not {"torch", "conceptx_hub"} & set(done.stderr.split())
    concepts = {name: {"probability": c.probability, "gradient": c.gradient} for name, c in result.concepts.items()}
    words = [{"text": word.text, "score": word.score} for word in result.words]
    expected = {"toxicity": result.toxicity, "toxic": result.toxic, "concepts": concepts, "words": words}
    assert_same(json.loads(done.stdout), expected)
    assert "scores it in windows" in score("word " * 600).stderr
