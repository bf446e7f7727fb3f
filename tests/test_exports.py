import json
import runpy
import sys
from dataclasses import replace

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.manifest import SMALL, Manifest
from tests.conftest import ROOT

TEXTS = [
    "Thanks a lot.",
    "You are an idiot.",
    "This is fucking great!",
    "What a fucking idiot you turned out to be.",
    "I will kill you.",
]


@pytest.mark.parametrize("threshold", [0.3, 1.0], ids=["swearing is excused", "a threat flags by itself"])
def test_the_stand_alone_example_gives_the_librarys_verdicts(threshold, tmp_path, monkeypatch, capsys):
    manifest = Manifest.load(SMALL)
    replace(manifest, thresholds=[threshold, *manifest.thresholds[1:]]).save(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).symlink_to(SMALL / name)
    results = ToxicityExplainer.from_pretrained(tmp_path).explain(TEXTS)
    assert any(result.toxic != (result.toxicity >= threshold) for result in results)
    for result in results:
        monkeypatch.setattr(sys, "argv", ["score.py", str(tmp_path), result.text])
        runpy.run_path(str(ROOT / "exports" / "score.py"))
        assert json.loads(capsys.readouterr().out)["toxic"] == result.toxic


def test_it_refuses_a_graph_that_lacks_what_its_model_has_learned(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["score.py", str(ROOT / "tests/stored/b53059b/learned-fp32"), "Thanks"])
    with pytest.raises(SystemExit, match="has learned"):
        runpy.run_path(str(ROOT / "exports" / "score.py"))
