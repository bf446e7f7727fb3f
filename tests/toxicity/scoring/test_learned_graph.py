"""A learned model's graph, run by ONNX Runtime alone, against the library."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from scipy.special import expit

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.learning.learning import save_learned
from conceptx_hub.toxicity.learned import Learned, text_hashes
from conceptx_hub.toxicity.manifest import SMALL, Manifest
from conceptx_hub.toxicity.scoring.batches import Signals, pad, run_sorted
from conceptx_hub.toxicity.scoring.scorer import with_learned
from tests.commands import run
from tests.conftest import ROOT

TEXTS = ["So idiot river idiot today", "", "calm", "So the river was calm and the walk home was calm too"]


def taught(source, output, seed=0):
    """Give a model a random term, whose token weights end before its vocabulary does."""
    manifest, rng = Manifest.load(source), np.random.default_rng(seed)
    tokenizer = ToxicityExplainer.from_pretrained(source).scorer.backend.tokenizer
    sizes = (manifest.probes.weights.shape[1], 0.05), (max(tokenizer.encode(TEXTS[-1]).ids), 1), (1, 0.5)
    term = Learned(*(rng.normal(0, spread, size).astype(np.float32) for size, spread in sizes), text_hashes(["a"]))
    save_learned(replace(manifest, learned=term, training=manifest.training | {"learned": {}}), source, output)
    return output


def assert_graph_holds_lesson(folder, unlearned):
    """One padded batch must give the signals of the model that it started from, with the term added once."""
    explainer = ToxicityExplainer.from_pretrained(folder)
    backend, learned = explainer.scorer.backend, explainer.scorer.manifest.learned
    sequences = [backend.tokenizer.encode(text).ids for text in TEXTS]
    session, (ids, mask) = onnxruntime.InferenceSession(folder / "model.onnx"), pad(sequences, backend.pad_id)
    names = [output.name for output in session.get_outputs()]
    bare = dict(zip(names, session.run(None, {"input_ids": ids, "attention_mask": mask}), strict=True))
    for row, before in run_sorted(ToxicityExplainer.from_pretrained(unlearned).scorer.backend, sequences):
        after = with_learned(before, sequences[row], learned)
        assert abs(after.logits[0] - before.logits[0]) > 0.01
        for name, expected in zip(Signals._fields, after, strict=True):
            np.testing.assert_allclose(bare[name][row][..., : expected.shape[-1]], expected, atol=1e-4)
        assert [bare["toxicity"][row], *bare["concept_probabilities"][row]] == pytest.approx(
            expit(after.logits), abs=1e-4
        )
    result = explainer.explain(TEXTS[0])
    assert bare["toxicity"][0] == pytest.approx(result.toxicity, abs=1e-4)
    gradients = [score.gradient for score in result.concepts.values()]
    assert bare["concept_gradients"][0] == pytest.approx(gradients, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("source", [SMALL, ROOT / "tests/stored/b53059b/learned-fp32"], ids=["small", "stored"])
def test_the_graph_gives_the_learned_scores_and_a_second_lesson_replaces_the_first(source, tmp_path):
    first = taught(source, tmp_path / "first")
    assert_graph_holds_lesson(first, source)
    second = taught(first, tmp_path / "second", seed=1)
    assert_graph_holds_lesson(second, source)
    direct = taught(source, tmp_path / "direct", seed=1)
    assert (second / "model.onnx").read_bytes() == (direct / "model.onnx").read_bytes()
    onnx.checker.check_model(second / "model.onnx")


def test_the_export_of_a_learned_pair_holds_its_lesson(tiny_pair, tmp_path):
    run("export", "--model", taught(tiny_pair, tmp_path / "pair"), "--precision", "fp32", "--output", tmp_path / "onnx")
    assert_graph_holds_lesson(tmp_path / "onnx", tiny_pair)
