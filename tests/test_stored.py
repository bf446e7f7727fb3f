"""What commit 55581d4 documented or stored still works. `scripts/build_stored_files.py` made the files."""

import json
import pkgutil
import shutil
from pathlib import Path

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.audit.lexicons import load_lexicons
from conceptx_hub.modelling.evaluation.record import recorded_evaluations
from tests.commands import run
from tests.recorded import assert_scores_match

STORED = Path(__file__).parent / "stored" / "55581d4"
RECORDED = json.loads((STORED / "scores.json").read_text())
SETS = {"grumbles": ["rubbish", "so calm"]}


@pytest.fixture(autouse=True)
def _beside_the_base(monkeypatch):
    """From here, the Hub id of the adapters' base is also a path."""
    monkeypatch.chdir(STORED)


@pytest.mark.parametrize(
    "name",
    [
        "conceptx_hub:ConceptX.explain",
        "conceptx_hub:ConceptX.run",
        "conceptx_hub:ConceptX.steer",
        "conceptx_hub:ConceptXError",
        "conceptx_hub:ToxicityExplainer.from_pretrained",
        "conceptx_hub.app.engine:Engine",
        "conceptx_hub.app.page:build_page",
        "conceptx_hub.app.page:launch",
        "conceptx_hub.audit:Audit.load",
        "conceptx_hub.audit:audit_classifier",
        "conceptx_hub.cli.main:main",
        "conceptx_hub.llm:ChatAPI",
        "conceptx_hub.llm:LocalLLM",
        "conceptx_hub.llm.embeddings:Embedder",
        "conceptx_hub.prompts.plan:plan_explanation",
    ],
)
def test_documented_names_import(name):
    assert callable(pkgutil.resolve_name(name))


def assert_scores_as_recorded(model, recorded_as, tolerance):
    """Contributions and word scores are left out: later releases correct them for every pair."""
    explainer = ToxicityExplainer.from_pretrained(model)
    for method, recorded in RECORDED["scores"][recorded_as].items():
        for result, then in zip(explainer.explain(RECORDED["texts"], method=method), recorded, strict=True):
            assert_scores_match(result, then, tolerance)


@pytest.mark.parametrize("model", RECORDED["scores"])
def test_a_stored_model_gives_the_same_scores(model):
    # How int8 products round depends on the CPU.
    assert_scores_as_recorded(model, model, tolerance=1e-2 if model == "int8" else 1e-4)


@pytest.mark.slow
def test_a_stored_pair_still_exports(tmp_path):
    run("export", "--model", "adapter", "--output", tmp_path / "export", "--precision", "fp32")
    assert_scores_as_recorded(tmp_path / "export", "adapter", tolerance=1e-4)


def test_a_stored_audit_opens_whole(tmp_path):
    stored, audit = json.loads(Path("audit/audit.json").read_text()), Audit.load("audit")
    assert audit.findings == stored["findings"]
    assert audit.lexicons == SETS
    audit.save(tmp_path / "again")
    saved = json.loads((tmp_path / "again/audit.json").read_text())
    assert [key for key in stored.keys() - {"format_version"} if saved[key] != stored[key]] == []
    assert "grumbles" in (tmp_path / "again/report.html").read_text()


def test_stored_lexicons_find_the_same_mistakes():
    then = json.loads(Path("audit/audit.json").read_text())
    now = audit_classifier("data", model="adapter", lexicons="audit/lexicons.json").to_dict()
    assert now["mistake_fingerprints"] == then["mistake_fingerprints"] != []
    assert [(one["words"], one["mistakes"]) for one in now["sets"]] == [
        (one["words"], one["mistakes"]) for one in then["sets"]
    ]


def test_a_stored_repair_keeps_its_sets_and_figures():
    assert load_lexicons("repaired/lexicons.json") == SETS
    stored = json.loads(Path("repaired/evaluation.json").read_text())["reports"]
    assert recorded_evaluations(Path("repaired")) == stored != {}


def test_a_stored_audit_still_leads_to_a_repair(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))
    run("repair", "audit", "--model", "adapter", "--train", "data", "--sentences", 20, "--rows", 40, "--output", "new")
    assert load_lexicons("new/lexicons.json") == SETS
    assert ToxicityExplainer.from_pretrained("new").concepts == ["insult", "grumble"]
