import shlex

import pytest
from pandas import DataFrame

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.repair.inputs import audited_pair
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.tiny import FILLER


def write_rows(path, toxic, harmless):
    """The tiny pair flags "rubbish", which these labels call harmless."""
    kinds = [("idiot", 1)] * toxic + [(("rubbish", "calm", "river")[at % 3], 0) for at in range(harmless)]
    rows = [
        (f"So {word} {FILLER[at % 11]} {FILLER[at // 11 % 11]} {FILLER[at // 121]}", label)
        for at, (word, label) in enumerate(kinds)
    ]
    DataFrame(rows, columns=["text", "label"]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("toxic", "harmless", "offered"),
    [(9, 60, []), (0, 200, []), (19, 181, ["learn"]), (20, 180, ["learn", "repair"])],
)
def test_only_what_can_run_is_offered(tiny_pair, tmp_path, toxic, harmless, offered):
    audit_classifier(write_rows(tmp_path / "a.csv", toxic, harmless), model=tiny_pair).save(tmp_path / "audit")
    audit = Audit.load(tmp_path / "audit")
    assert audit.lexicons
    assert [command.split()[1] for command in (audit.learn_command, audit.repair_command) if command] == offered
    page = audit.to_html()
    assert [part.split()[1] for part in page.split("<pre")[1:]] == offered
    assert ("A repair needs at least 200" in page) == ("repair" not in offered)


@pytest.mark.parametrize("each", [30, 110])
def test_overturned_verdicts_alone_are_offered_nothing(tiny_pair, each):
    texts = [f"So {word} {FILLER[at % 11]} {FILLER[at // 11]}" for word in ("rubbish", "calm") for at in range(each)]
    audit = audit_classifier(DataFrame({"text": texts, "label": [0] * each + [1] * each}), model=tiny_pair)
    assert (audit.learn_command, audit.repair_command) == (None, None)
    assert "mostly overturned verdicts" in audit.findings[0]
    assert "Bring a random sample" in audit.to_html() and "labelled comments, with" not in audit.to_html()


def test_a_small_file_may_be_repaired_from_other_rows(tiny_pair, toy_data, tmp_path):
    audit = audit_classifier(write_rows(tmp_path / "a.csv", 0, 3), model=tiny_pair, train=toy_data)
    assert f"--train {toy_data} " in audit.repair_command


def test_the_commands_keep_the_rule_that_was_audited(tiny_pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = write_rows(tmp_path / "a.csv", 60, 140)
    Policy(swearing="flag", block=["spoiler"]).save("mine.json")
    ruled = audit_classifier(data, model=ToxicityExplainer.from_pretrained(tiny_pair, policy="mine.json"))
    audit = audit_classifier(data, model=tiny_pair, threshold=0.625)
    for one, option in ((ruled, "--policy mine.json --output"), (audit, "--threshold 0.625 --output")):
        assert option in one.learn_command and option in one.repair_command
    assert "--policy" not in audit.learn_command


def test_the_suggested_learning_runs_at_the_audited_threshold(tiny_pair, tmp_path):
    audit = audit_classifier(write_rows(tmp_path / "a.csv", 60, 140), model=tiny_pair, threshold=0.625)
    audit.save(tmp_path / "audit")
    assert "--threshold 0.625" in run(*shlex.split(audit.learn_command)[1:])


@pytest.mark.parametrize("model", [None, "small"])
def test_any_language_is_audited_and_the_commands_name_the_model(tmp_path, model):
    kinds = [("You are an idiot", 1), ("Eres un idiota", 1), ("I felt like a stupid idiot", 0), ("Gracias a todos", 0)]
    kinds.append(("Ευχαριστώ πολύ για την απάντηση", 0))  # No shipped model reads Greek.
    rows = [(f"{text} {at}", label) for at in range(40) for text, label in kinds] + [("You idiot", 0)]
    audit = audit_classifier(DataFrame(rows, columns=["text", "label"]), model=model)
    assert audit.to_dict()["rows"] == len(rows)
    assert all(f"--model {model or 'multilingual'} " in one for one in (audit.learn_command, audit.repair_command))
    assert audited_pair(audit, None, []) == locate(model)


@pytest.mark.slow
def test_an_export_is_offered_no_repair_and_the_learning_runs(tiny_export, tmp_path):
    audit = audit_classifier(write_rows(tmp_path / "a.csv", 60, 140), model=tiny_export)
    audit.save(tmp_path / "audit")
    assert audit.repair_command is None
    assert "export cannot be repaired" in audit.to_html()
    run(*shlex.split(audit.learn_command)[1:])
    assert (tmp_path / "audit-learned" / "conceptx.json").is_file()
