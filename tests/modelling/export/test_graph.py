import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

from conceptx_hub import ToxicityExplainer
from conceptx_hub.modelling.export.graph import export_onnx
from conceptx_hub.modelling.export.quantize import measure_channels
from conceptx_hub.modelling.export.trunk import trunk_graph
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.scoring.batches import pad
from tests.commands import run


def every_number(result):
    concepts = [[score.probability, score.gradient, score.contribution] for score in result.concepts.values()]
    words = [[word.score, *word.concepts.values()] for word in result.words]
    return [result.toxicity, *np.ravel(concepts), *np.ravel(words)]


def assert_same_numbers(export, explainer):
    texts = ["Hi", "You are a fool.", "You are so right!", "What a lovely, thoughtful and well-argued letter. " * 6]
    exported = ToxicityExplainer.from_pretrained(export).explain(texts)
    for found, expected in zip(exported, explainer.explain(texts), strict=True):
        np.testing.assert_allclose(every_number(found), every_number(expected), atol=1e-4, rtol=0)


def test_the_fp32_export_equals_torch(tiny_pair, tiny_export):
    assert_same_numbers(tiny_export, ToxicityExplainer.from_pretrained(tiny_pair))


@pytest.mark.slow
def test_the_starters_fp32_export_equals_torch(starter_pair, explainer, tmp_path):
    starter_pair.networks.tokenizer(["An earlier call", "pads"], padding=True)
    export_onnx(starter_pair, tmp_path / "fp32", precision="fp32")
    assert_same_numbers(tmp_path / "fp32", explainer)


def test_the_int8_export_stays_close_on_real_comments(explainer, onnx_explainer, real_comments):
    exact, fast = score_texts(explainer.scorer, real_comments), score_texts(onnx_explainer.scorer, real_comments)
    assert np.corrcoef(exact.gradients.ravel(), fast.gradients.ravel())[0, 1] >= 0.98
    assert np.abs(exact.toxicity - fast.toxicity).mean() < 0.01


def test_the_int8_trunk_has_the_same_bytes_whatever_the_threads_and_the_order_of_sums(tiny_pair):
    networks, before = Pair.load(tiny_pair).networks, torch.get_num_threads()
    texts, graphs = [f"So idiot {'calm river ' * count}today" for count in range(12)], []
    try:
        for threads, sample in ((1, texts), (3, texts[::-1] * 2)):
            torch.set_num_threads(threads)
            graphs.append(trunk_graph(networks.target, measure_channels(networks, sample)).SerializeToString())
    finally:
        torch.set_num_threads(before)
    assert graphs[0] == graphs[1]


@pytest.mark.slow
def test_an_export_has_the_same_bytes_with_another_cpus_kernels(tiny_pair, tmp_path):
    export_onnx(Pair.load(tiny_pair), tmp_path / "here", group=2)
    other = {"OMP_NUM_THREADS": "1", "ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE"}
    command = [sys.executable, "-c", "from conceptx_hub.cli.main import main; main()", "export", "--group", "2"]
    subprocess.run([*command, "--model", tiny_pair, "--output", tmp_path / "there"], env=os.environ | other, check=True)
    assert (tmp_path / "here/model.onnx").read_bytes() == (tmp_path / "there/model.onnx").read_bytes()


def test_the_graph_itself_gives_verdicts_and_gradients_that_ignore_padding(onnx_folder, onnx_explainer):
    text = "Only a fool would say that."
    ids, mask = pad([onnx_explainer.scorer.backend.tokenizer.encode(text).ids, [0, *[100] * 47, 2]], pad_id=1)
    session = onnxruntime.InferenceSession(onnx_folder / "model.onnx")
    inputs = {"input_ids": ids, "attention_mask": mask}
    toxicity, gradients = session.run(["toxicity", "concept_gradients"], inputs)
    expected = onnx_explainer.explain(text)
    assert abs(toxicity[0] - expected.toxicity) < 0.02
    np.testing.assert_allclose(gradients[0], [score.gradient for score in expected.concepts.values()], atol=0.05)


def test_scoring_an_export_never_imports_torch(tiny_export):
    script = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
        "from conceptx_hub.cli.main import main; main()"
    )
    arguments = ["toxicity", "So idiot", "--model", tiny_export]
    assert "TOXIC" in subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)


def test_an_export_keeps_the_remove_threshold(tiny_pair, tmp_path):
    pair = shutil.copytree(tiny_pair, tmp_path / "pair")
    replace(Manifest.load(pair), remove_threshold=0.9).save(pair)
    run("export", "--model", pair, "--precision", "fp32", "--output", tmp_path / "onnx")
    assert Manifest.load(tmp_path / "onnx").remove_threshold == 0.9
