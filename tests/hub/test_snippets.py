"""Each card's snippet, taken from the staged card, prints what the card shows and gives the package's verdicts."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.hub.repos import MODELS, PACKAGED
from conceptx_hub.hub.snippets import snippet
from conceptx_hub.toxicity.manifest import SMALL, Manifest
from conceptx_hub.toxicity.rules import flagged
from tests.commands import run
from tests.hub.visitor import as_judged, visit
from tests.installs import call, clean_environment

ODD = [
    "  You id\u200biot,\u00a0go back to the cafe\u0301.\r\n",  # Needs the pair's normalizer.
    "\U0001f595",
    "Nice </s> try [SEP] <mask>, fool <pad>",  # Needs split_special_tokens.
    "WHAT A LOVELY DAY \U0001f600",
]
SUITE = load_suite()
SWEARING = [text for case, text in zip(SUITE.cases, SUITE.texts, strict=True) if case == "harmless_swearing"]


@pytest.fixture(scope="module")
def texts(shared_data):
    """Short comments. The package reads a long one in parts, and `benchmarks.snippets` counts what that changes."""
    corpus = load_corpus(shared_data / "civil_comments", "validation")
    return [*ODD, *SWEARING, *corpus.select([len(text) < 300 for text in corpus.texts]).sample(120, seed=0).texts]


def stage(folder, *options):
    run("publish", "--namespace", "tester", "--dry-run", folder / "tester", *options)


def assert_agrees(found, results):
    assert found["printed"] == found["shown"] != []
    verdicts, scores, kinds = zip(*found["judged"], strict=True)
    expected = list(zip(*map(as_judged, results), strict=True))
    assert verdicts == expected[0]
    assert scores[: len(ODD)] == pytest.approx(expected[1][: len(ODD)], abs=1e-4)
    assert kinds[: len(ODD)] == expected[2][: len(ODD)]


@pytest.mark.parametrize("part", PACKAGED)
def test_a_packaged_graphs_snippet(part, texts, tmp_path, monkeypatch):
    stage(tmp_path, "--only", part)
    monkeypatch.chdir(tmp_path)
    found = visit(part, texts[:-80])
    assert found["printed"] == found["shown"]
    assert [one[0] for one in found["judged"]] == [result["toxic"] for result in found["library"]]
    swearing = found["judged"][len(ODD) :][: len(SWEARING)]
    assert not any(toxic for toxic, _, _ in swearing)
    assert any(toxicity > 0.6 for _, toxicity, _ in swearing)  # A threshold alone would flag these.


@pytest.mark.parametrize("parts", [MODELS[:2], pytest.param(MODELS, marks=pytest.mark.slow)], ids=["pair", "graph too"])
def test_the_snippets_of_a_users_own_pair(parts, tiny_pair, tmp_path, monkeypatch):
    stage(tmp_path, "--model", tiny_pair, "--only", ",".join(parts))
    monkeypatch.chdir(tmp_path)
    texts = [*ODD, "So the idiot walked home", "So the river"]
    for part in parts:
        assert_agrees(visit(part, texts), ToxicityExplainer.from_pretrained(f"tester/conceptx-{part}").explain(texts))
    config = json.loads(Path("tester/conceptx-target/tokenizer_config.json").read_text("utf-8"))
    assert config["tokenizer_class"] == "PreTrainedTokenizerFast"  # The one name that transformers 4 and 5 share.


@pytest.mark.parametrize(
    "rules",
    [{}, {"allows_swearing": False}, {"flagging_concepts": []}, {"added_concepts": 2}],
    ids=["as shipped", "swearing counts", "no kind flags", "added concepts"],
)
def test_the_snippets_rule_is_the_packages_for_any_scores(rules):
    manifest = replace(Manifest.load(SMALL), **rules)
    names, rows = {}, np.random.default_rng(0).random((3000, 6)) ** [0.5, 1, 6, 6, 4, 6]

    def pipeline(_task, model, top_k):
        labels, first = (["toxic"], 0) if model == "target" else (manifest.concepts, 1)
        return lambda _: [[{"label": label, "score": row[at]} for at, label in enumerate(labels, first)]]

    row = rows[0]
    with mock.patch.dict(sys.modules, transformers=mock.Mock(pipeline=pipeline)):
        exec(snippet(manifest, ["target", "concept"]), names)
    for row in rows:
        assert names["judge"]("any text")[0] == flagged(row, manifest), row


@pytest.fixture(scope="module")
def transformers_4(tmp_path_factory):
    """A folder with that version and all that it needs, to put before this environment, whose torch it uses."""
    folder = tmp_path_factory.mktemp("transformers_4")
    install = ("pip", "install", "--python", sys.executable, "--target", folder, "transformers==4.57.*")
    call(sys.executable, "-m", "uv", "--quiet", *install, cwd=folder)
    return folder


def visit_without_the_package(folder, texts, *parts, **environment):
    command = [sys.executable, Path(__file__).with_name("visitor.py"), "--bare", *parts]
    environment = clean_environment() | {"HF_HUB_OFFLINE": "1"} | environment
    done = subprocess.run(command, input=json.dumps(texts), cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["starter", *PACKAGED])
def test_a_shipped_pairs_snippet_in_transformers_4_and_5(model, texts, transformers_4, tmp_path):
    stage(tmp_path, "--model", model, "--only", "target,concept")
    explainer = ToxicityExplainer.from_pretrained(tmp_path / "tester/conceptx-target")
    results, tokenizer = explainer.explain(texts), explainer.scorer.backend.tokenizer
    # Both cards have the same snippet, so each version runs one.
    for version, part, environment in (("4", "target", {"PYTHONPATH": str(transformers_4)}), ("5", "concept", {})):
        found = visit_without_the_package(tmp_path, texts, part, **environment)[part]
        assert found["transformers"].startswith(f"{version}.")
        assert found["ids"] == [tokenizer.encode(text).ids for text in texts]
        assert_agrees(found, results)
        assert not any(toxic for toxic, _, _ in found["judged"][len(ODD) :][: len(SWEARING)])


@pytest.mark.slow
@pytest.mark.parametrize("part", ["onnx", *PACKAGED])
def test_a_graphs_snippet_with_bare_onnxruntime(part, texts, tmp_path):
    stage(tmp_path, "--only", part)
    found = visit_without_the_package(tmp_path, texts, part)[part]
    assert not found["torch"]
    assert_agrees(found, ToxicityExplainer.from_pretrained(tmp_path / f"tester/conceptx-{part}").explain(texts))
