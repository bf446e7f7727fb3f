import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.forum import printed_actions, save
from tests.service.running import ANALYZE, comment, running

HARMLESS = [f"Thanks, see you on day {number}." for number in range(58)] + ["What a stupid day.", "Nice kill, team."]
TOXIC = ["You are a stupid idiot.", "Shut up, you pathetic moron.", "Only a fool would say so."]


@pytest.fixture
def labelled(tmp_path):
    rows = [f'"{text}",{verdict}' for texts, verdict in ((HARMLESS, "kept"), (TOXIC, "removed")) for text in texts]
    (tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows]))
    return [tmp_path / "rows.csv", "--toxic-values", "removed", "--output", tmp_path / "policy.json"]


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
    assert "suit only `multilingual`, which every command given this policy runs" in printed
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
    rows = [f"You were an idiot on day {number}.,kept\nNice try number {number}.,removed" for number in range(20)]
    labelled[0].write_text("\n".join(["text,label", *rows]))
    with pytest.raises(ConceptXError, match="mostly overturned"):
        run("calibrate", *labelled, "--false-alarms", 0.1)
    assert not list(tmp_path.glob("policy.*"))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


INSULTS = [
    "You are a stupid idiot",
    "Eres un idiota",
    "Tu es un crétin",
    "Du bist ein Idiot",
    "Te mataré cuando te vea",
]
MIXED = [(text, False) for text in HARMLESS] + [
    *((f"{text} ({number})", True) for text in INSULTS for number in range(16)),
    ("Muchas gracias por la respuesta.", False),
    ("> You are a stupid idiot.\nPlease keep it civil.", False),
    ("I want to kill myself, you stupid idiot.", True),
    ("Asante sana kwa jibu lako, limenisaidia sana katika kazi yangu ya wiki hii.", False),
    ("A spoiler follows.", True),
]


def test_the_service_allows_reviews_and_removes_what_was_printed(tmp_path):
    path, (texts, labels) = tmp_path / "policy.json", zip(*MIXED, strict=True)
    Policy(block=["spoiler"], skip=["quotes"]).save(path)
    printed = run("calibrate", save(tmp_path / "rows.csv", MIXED), "--false-alarms", 0.05, "--output", path)
    with running(ToxicityExplainer.from_pretrained(policy=path)) as service:
        results = [service.send_json("/v1/toxicity", {"texts": [text]}).json()["results"][0] for text in texts]
    served = Counter(zip((result["action"] for result in results), labels, strict=True))
    assert served == printed_actions(printed)
    assert served["remove", True] >= 70 > 0 == served["remove", False]
    assert [result["action"] for result in results[-4:-2]] == ["review", "review"]
    policy = Policy.load(path)
    assert policy.threshold <= policy.remove_threshold < 1
    assert f"remove_threshold is {policy.remove_threshold:g}. With 90% confidence" in printed

    printed = run("calibrate", tmp_path / "rows.csv", "--wrong-removals", 0.01, "--output", path)
    assert re.search(r"Too few rows to promise that at most 1% .* about \d+ rows like these", printed)
    assert (Policy.load(path).remove_threshold, Policy.load(path).threshold) == (1, policy.threshold)


def test_a_typed_remove_threshold_stays_until_a_rate_is_asked_for(labelled, tmp_path):
    path = tmp_path / "policy.json"
    run("calibrate", *labelled, "--false-alarms", 0.05)
    edit(path, remove_threshold=0.93)
    for _ in range(2):
        assert "Kept your own remove_threshold of 0.93." in run("calibrate", *labelled)
    edit(path, remove_threshold=0.0)
    assert "clearly over 5% of what it removes is harmless" in run("calibrate", *labelled, "--false-alarms", 0.2)
    assert Policy.load(path).remove_threshold == Policy.load(path).threshold
    run("calibrate", *labelled, "--wrong-removals", 0.05)
    assert Policy.load(path).remove_threshold == 1


def test_only_what_was_chosen_or_moved_is_written_and_threats_stay_flagged(labelled, tmp_path):
    path = tmp_path / "policy.json"
    with labelled[0].open("a") as file:
        file.write("\nMuérete imbécil te voy a romper la cara,removed\nShut up you fucking idiot,kept")
    run("calibrate", *labelled)
    strict = Policy.load(path)
    assert (strict.swearing, strict.flagging_concepts) == (None, None)
    assert (strict.threshold > 0.9, set(strict.concept_thresholds)) == (True, {"threat", "identity_attack"})
    threats = ["Te mataré cuando te vea", "Ich bring dich um", "I will kill you."]
    assert all(one.toxic for one in ToxicityExplainer.from_pretrained(policy=path).explain(threats))

    run("calibrate", *labelled, "--false-alarms", 0.2)
    assert Policy.load(path).concept_thresholds == {}
    texts = ["Only a fool would say so.", "Qué respuesta tan tonta, de verdad."]
    for threshold, expected in ((Policy.load(path).threshold, True), (0.9, False)):
        edit(path, threshold=threshold)
        assert [one.toxic for one in ToxicityExplainer.from_pretrained(policy=path).explain(texts)] == [expected] * 2


def test_an_earlier_policy_for_small_is_told_how_to_move_and_moves(labelled, tmp_path):
    path, calibration = tmp_path / "policy.json", {"model": "small", "fingerprint": "6cc1e563afa96e6a"}
    Policy(0.6, {"insult": 0.2}, allow=["nice kill"], calibration=calibration).save(path)
    assert re.search("`small` reads only English.*--model multilingual", run("calibrate", *labelled))
    assert ToxicityExplainer.from_pretrained(policy=path).name == "small"
    assert "only English" not in run("calibrate", *labelled, "--model", "multilingual")
    moved = ToxicityExplainer.from_pretrained(policy=path)
    assert (moved.name, moved.policy.allow) == ("multilingual", ["nice kill"])
    assert "insult" not in moved.policy.concept_thresholds
