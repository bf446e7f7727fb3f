import json
from xml.etree import ElementTree

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from tests.commands import run

HARMLESS = [f"Thanks, see you on day {number}." for number in range(58)] + ["What a stupid day.", "Nice kill, team."]
TOXIC = ["You are a stupid idiot.", "Shut up, you pathetic moron.", "Only a fool would say so."]


@pytest.fixture
def labelled(tmp_path):
    rows = [f'"{text}",{verdict}' for texts, verdict in ((HARMLESS, "kept"), (TOXIC, "removed")) for text in texts]
    (tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows]))
    return [
        tmp_path / "rows.csv",
        "--toxic-values",
        "removed",
        "--model",
        "small",
        "--output",
        tmp_path / "policy.json",
    ]


def test_a_calibrated_policy_is_honoured_and_keeps_its_terms(labelled, tmp_path):
    path = tmp_path / "policy.json"
    printed = run("calibrate", *labelled, "--false-alarms", 0.05)
    assert "5% (chosen)" in printed
    assert "Too few harmless rows" in printed
    assert "5% (chosen)" in "".join(ElementTree.parse(tmp_path / "policy.svg").getroot().itertext())

    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"allow": ["nice kill"], "block": ["day 7"], "skip": ["code"]})
    )
    run("calibrate", *labelled, "--false-alarms", 0.05)
    explainer = ToxicityExplainer.from_pretrained(policy=path)
    results = explainer.explain(HARMLESS)
    assert explainer.scorer.manifest.storage["layout"] == "onnx"
    assert explainer.threshold == json.loads(path.read_text())["threshold"]
    assert results[7].deciding_term.blocked
    assert explainer.policy.skip == ["code"]
    assert "suit only `small`, which every command given this policy runs" in printed
    assert sum(result.toxic for result in results) <= 0.05 * len(HARMLESS)
    assert explainer.explain("Nice kill, you stupid idiot.").toxic


def test_nothing_is_written_or_overwritten_after_a_refusal(labelled, tmp_path):
    for rate, cause in ((2, "0.02 for 2%"), (0.01, "Too few rows")):
        with pytest.raises(ConceptXError, match=cause):
            run("calibrate", *labelled, "--false-alarms", rate)
    assert not list(tmp_path.glob("policy.*"))
    (tmp_path / "policy.json").write_text('{"mine": 1}')
    with pytest.raises(ConceptXError, match="policy"):
        run("calibrate", *labelled)
    assert (tmp_path / "policy.json").read_text() == '{"mine": 1}'
