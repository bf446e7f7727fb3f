import json
import re
from xml.etree import ElementTree

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.service.running import ANALYZE, comment, running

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


def test_an_earlier_policy_is_kept_and_compared_and_a_loss_is_not_recommended(labelled, tmp_path):
    mild = [f"That is a silly idea, number {number}.,removed" for number in range(25)]
    with labelled[0].open("a") as file:
        file.write("\n" + "\n".join(row.replace("idea,", "idea") for row in mild))
    Policy(threshold=0.1).save(tmp_path / "policy.json")
    printed = run("calibrate", *labelled, "--false-alarms", 0.02)
    assert "the new policy is clearly WORSE" in printed
    assert "Go back to what you had" in printed
    run("calibrate", *labelled, "--false-alarms", 0.02)
    assert Policy.load(tmp_path / "policy.before.json").threshold == 0.1


def test_rows_that_cannot_be_a_random_sample_are_pointed_out(labelled, tmp_path):
    assert "random sample" not in run("calibrate", *labelled, "--false-alarms", 0.05)
    with labelled[0].open("a") as file:
        file.writelines(f"\nWhat an idiot I was on day {number}.,kept" for number in range(20))
    assert "not a random sample" in run("calibrate", *labelled, "--false-alarms", 0.05)


def test_the_cut_off_for_perspectives_clients_gives_them_the_same_rate(labelled, tmp_path):
    printed = run("calibrate", *labelled, "--false-alarms", 0.1)
    cut_off, alarms = re.search(r"TOXICITY to ([\d.]+), which flags (\d+) harmless", printed).groups()
    with running(ToxicityExplainer.from_pretrained(policy=tmp_path / "policy.json")) as service:
        replies = [service.send_json(ANALYZE, comment(text), key=None).json() for text in HARMLESS]
    scores = [reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"] for reply in replies]
    assert 3 <= int(alarms) <= 5
    assert sum(score >= float(cut_off) for score in scores) == pytest.approx(
        int(alarms), abs=1
    )  # Batches round differently.


def test_overturned_verdicts_alone_change_no_policy(labelled, tmp_path):
    rows = [f"What an idiot I was on day {number}.,kept\nNice try number {number}.,removed" for number in range(20)]
    labelled[0].write_text("\n".join(["text,label", *rows]))
    with pytest.raises(ConceptXError, match="mostly overturned"):
        run("calibrate", *labelled, "--false-alarms", 0.1)
    assert not list(tmp_path.glob("policy.*"))
