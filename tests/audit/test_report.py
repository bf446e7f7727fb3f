import csv
import random
import re
import shlex
from xml.etree import ElementTree

import pytest
from datasets import Dataset
from pandas import DataFrame

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit import Audit, audit_classifier
from tests.commands import run
from tests.tiny import FILLER


def random_rows(count):
    rng = random.Random(0)
    texts = [f"So {' '.join(rng.sample([*FILLER, 'idiot', 'rubbish', 'rubbish'], 4))}" for _ in range(count)]
    return [{"text": text, "label": int("idiot" in text or rng.random() < 0.1)} for text in texts]


@pytest.fixture(scope="module")
def rows():
    return [{"text": "", "label": 1}, {"text": "So calm", "label": None}, *random_rows(80)]


@pytest.fixture(scope="module")
def audit(rows, tiny_pair):
    return audit_classifier(DataFrame(rows), model=tiny_pair, threshold=0.6)


def test_every_count_and_row_number_can_be_checked_against_the_file(audit, rows, tiny_pair):
    results = ToxicityExplainer.from_pretrained(tiny_pair).explain(row["text"] for row in rows[2:])
    judged = [(row, result.toxicity >= 0.6) for row, result in zip(rows[2:], results, strict=True)]
    wrong = [number for number, (row, flagged) in enumerate(judged, 3) if flagged != row["label"]]
    assert audit.to_pandas("mistakes")["row"].tolist() == wrong
    findings = audit.to_pandas()
    assert findings["mistakes_with"].sum()
    for one in findings.itertuples():
        for side, holds in (("with", True), ("without", False)):
            errors = [
                flagged != row["label"]
                for row, flagged in judged
                if row["label"] == (one.mistake == "missed")
                and bool(set(row["text"].lower().split()) & set(one.words.split(", "))) == holds
            ]
            assert (getattr(one, f"mistakes_{side}"), getattr(one, f"rows_{side}")) == (sum(errors), len(errors))


def test_the_table_of_all_rows_gives_the_other_tables_again(audit, rows, tmp_path):
    audit.save(tmp_path / "audit")
    table = Audit.load(tmp_path / "audit").to_pandas("rows")
    assert table["row"].tolist() == list(range(3, 83))
    assert table.query("flagged != label")["row"].tolist() == audit.to_pandas("mistakes")["row"].tolist()
    alignment = audit.to_pandas("alignment")
    assert len(alignment) == 2 * len(audit.lexicons) > 0
    for one in alignment.itertuples():
        holds = [not set(row["text"].split()).isdisjoint(audit.lexicons[one.word_set]) for row in rows[2:]]
        assert one.value == pytest.approx(table[holds][f"{one.concept}_gradient"].abs().mean(), abs=1e-3)


def test_the_report_states_the_setting(audit):
    assert list(audit.to_dict()["skipped"]) == ["no text", "no label"]
    assert all(part in audit.to_html() for part in ("no text", "no label", "0.6"))
    assert "sandbox" in audit._repr_html_()


def test_the_report_states_the_real_rule_and_the_users_own_labels(tiny_pair):
    data = DataFrame({"text": ["So idiot", "So calm", "So rubbish"], "stars": ["2", "5", "-1"]})
    audit = audit_classifier(data, model=tiny_pair, label="stars", cutoff=4, unrated="-1")
    assert audit.to_pandas("mistakes")[["label", "given_label"]].to_numpy().tolist() == [[0, "2"], [1, "5"]]
    page = audit.to_html()
    assert "4 or more" in page and "above 0.5" not in page and "<bdi>5</bdi>" in page
    assert audit.to_dict()["repair"]["options"].items() >= {"--cutoff": "4", "--unrated": "-1"}.items()


def test_a_dataset_gives_what_a_dataframe_does(audit, rows, tiny_pair):
    other = audit_classifier(Dataset.from_list(rows), model=tiny_pair, threshold=0.6)
    assert other.to_pandas("concepts").equals(audit.to_pandas("concepts"))


def test_each_figure_is_saved_in_both_formats(audit, tmp_path):
    for kind in ("svg", "pdf"):
        audit.save_figures(tmp_path, kind)
    assert len(audit.figures()) > 1
    for name in audit.figures():
        assert ElementTree.parse(tmp_path / f"{name}.svg").getroot().tag.endswith("svg")
        pdf = (tmp_path / f"{name}.pdf").read_bytes()
        assert b"/CIDFontType2" in pdf and b"/Type3" not in pdf
        assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) / 72 <= 6.5


@pytest.mark.slow
def test_the_printed_command_repairs_a_plain_classifier_from_text_and_label(tiny_pair, tmp_path):
    more_rows = random_rows(210)
    data, folder = tmp_path / "my comments.csv", tmp_path / "an audit"
    with data.open("w", newline="") as file:
        csv.writer(file).writerows([("body", "verdict"), *((row["text"], row["label"]) for row in more_rows)])
    audit = audit_classifier(data, model=tiny_pair / "target", column="body", label="verdict")
    audit.save(folder)
    printed = run(*shlex.split(audit.repair_command)[1:], "--sentences", "10", "--rows", "20")
    assert "The original and the repair" in printed
    repaired = ToxicityExplainer.from_pretrained(tmp_path / "an audit-repaired")
    assert "threat" in repaired.explain("So idiot").concepts
