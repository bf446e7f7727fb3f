import shlex

import pytest
from pandas import DataFrame

from conceptx_hub.audit import Audit, audit_classifier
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


@pytest.mark.slow
def test_an_export_is_offered_no_repair_and_the_learning_runs(tiny_export, tmp_path):
    audit = audit_classifier(write_rows(tmp_path / "a.csv", 60, 140), model=tiny_export)
    audit.save(tmp_path / "audit")
    assert audit.repair_command is None
    assert "export cannot be repaired" in audit.to_html()
    run(*shlex.split(audit.learn_command)[1:])
    assert (tmp_path / "audit-learned" / "conceptx.json").is_file()
