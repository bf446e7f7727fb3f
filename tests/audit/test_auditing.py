import csv
import json

import numpy as np
import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.audit.lexicons import find_words, load_lexicons, save_lexicons
from tests.commands import run
from tests.tiny import FILLER


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "is_toxic"), *rows])
    return path


@pytest.fixture
def planted(tmp_path):
    """The tiny pair flags "rubbish", which these labels call harmless."""
    rows = [(f"So {word} {filler} today", label) for filler in FILLER for word, label in (
        ("rubbish", "Not Toxic"), ("idiot", "Toxic"), ("calm", "Not Toxic"), ("river", "Not Toxic"))]  # fmt: skip
    return write_rows(tmp_path / "planted.csv", rows)


def test_an_audit_finds_a_planted_word(tmp_path):
    """The starter flags "idiot", which these labels call harmless."""
    kinds = (("idiot", "Not Toxic"), ("stupid moron", "Toxic"), ("friend", "Not Toxic"), ("teacher", "Not Toxic"))
    data = write_rows(tmp_path / "a.csv", [(f"{n}. You {word}", label) for n in range(11) for word, label in kinds])
    printed = run("audit", data, "--model", "starter", "--output", tmp_path / "audit")
    audit = json.loads((tmp_path / "audit" / "audit.json").read_text())
    assert [condition["rows"] for condition in audit["conditions"].values()] == [22, 11, 11, 0]
    assert audit["sets"][0]["words"][0] == "idiot"
    assert audit["sets"][0]["errors"]["false_positive"]["raised"]
    assert "It flagged 11 of 33 harmless comments" in printed
    assert Audit.load(tmp_path / "audit").to_html() == (tmp_path / "audit" / "report.html").read_text()


def test_an_audit_names_a_language_that_its_model_does_not_read(tmp_path):
    kinds = (("Eres un idiota y no sabes nada de esto", "Toxic"), ("Muchas gracias por la respuesta", "Not Toxic"))
    data = write_rows(tmp_path / "a.csv", [(f"{text} {n}", label) for n in range(5) for text, label in kinds])
    english, both = (audit_classifier(data, model=model).to_dict() for model in ("small", None))
    assert "10 of 10 comments" in english["findings"][0] and "Spanish" in english["findings"][0]
    assert "--model multilingual" in english["next_steps"][0]
    assert "no mistakes" in both["findings"][0]


def test_means_equal_those_of_the_public_results(tiny_pair, planted, tmp_path):
    save_lexicons(tmp_path / "sets.json", {"mine": [" Rubbish"], "frequent": ["river"]})
    audit = audit_classifier(planted, model=tiny_pair, lexicons=tmp_path / "sets.json").to_dict()
    for method, key in (("cav", "mean_abs_cav"), ("independent", "mean_abs_cg")):
        printed = run("toxicity", "--file", planted, "--model", tiny_pair, "--json", "--method", method)
        rows = [row for row in map(json.loads, printed.splitlines()) if "rubbish" in row["text"]]
        expected = pytest.approx(np.mean([abs(row["concepts"]["insult"]["gradient"]) for row in rows]), abs=1e-3)
        assert audit["conditions"]["misclassified_non_toxic"]["concepts"]["insult"][key]["value"] == expected
    mine, frequent = audit["sets"]
    assert mine["alignment"]["concepts"]["insult"]["wca"]["value"] == expected
    assert sum(mine["alignment"]["concepts"]["insult"]["histogram"]) == 11
    assert not frequent["errors"]["false_positive"]["raised"]


def test_a_mistake_is_no_evidence_against_the_word_that_it_alone_supplied(explainer, tmp_path):
    data = write_rows(tmp_path / "a.csv", [("You idiot", 0), *[(f"So {word}", 0) for word in FILLER * 3]])
    (only,) = audit_classifier(data, model=explainer).to_dict()["sets"]
    alarms = only["errors"]["false_positive"]
    assert (only["words"], alarms["with_words"]["rows"], alarms["self_selected"]) == (["idiot"], 1, 1)
    assert alarms["with_words"]["low"] > 0.2
    assert not alarms["raised"]


def test_an_llm_can_choose_the_words_but_not_invent_them(tiny_pair, planted):
    def llm(prompts):
        return ["Group 1: rubbish, unicorn" if "Sort these" in prompt else "Rubbish, unicorn" for prompt in prompts]

    assert audit_classifier(planted, model=tiny_pair, llm=llm).lexicons == {"rubbish": ["rubbish"]}


def test_no_mistakes_and_one_class_are_said_plainly(tiny_pair, tmp_path):
    page = audit_classifier(write_rows(tmp_path / "a.csv", [("So calm today", "false")]), model=tiny_pair).to_html()
    assert "made no mistakes on 1 comment." in page
    assert "only one class" in page


def test_rows_left_out_are_named_in_the_findings(tiny_pair, tmp_path):
    data = write_rows(tmp_path / "a.csv", [("So idiot", 1), ("", 0), ("So calm", 0.5), *[("So calm", -1)] * 4])
    assert [one for one in audit_classifier(data, model=tiny_pair, unrated="-1").findings if "Left out" in one] == [
        "Left out 1 row with no text: row 2.",
        "Left out 4 rows with no label: rows 4, 5, 6 and more. A label above 0.5 is toxic; -1 is unrated.",
        "Left out 1 row with a label of exactly 0.5, which is neither toxic nor harmless: row 3.",
    ]


def test_comments_stay_text_in_the_report(tiny_pair, tmp_path):
    rows = [("So rubbish <script>x</script> rubbish", 0), ("So <img src=x> calm", 1), ("So rubbish", 0)]
    page = audit_classifier(write_rows(tmp_path / "<b>.csv", rows), model=tiny_pair).to_html()
    assert "&lt;b&gt;.csv" in page
    assert "&lt;" in page.partition("Example mistakes")[2]
    assert not any(tag in page for tag in ("<script", "<img"))


def test_words_match_whole_in_any_case():
    texts = ["An IDIOT\u2019s guide", "idiotic", "Shut  up!", "up shut"]
    assert find_words(texts, {"idiot", "shut up"}) == [{"idiot"}, set(), {"shut up"}, set()]


@pytest.mark.parametrize(("sets", "cause"), [({"a": ["x"], "b": ["X"]}, "in both"), ({"a": "x"}, "list of words")])
def test_badly_edited_sets_name_the_cause(tmp_path, sets, cause):
    save_lexicons(tmp_path / "sets.json", sets)
    with pytest.raises(ConceptXError, match=cause):
        load_lexicons(tmp_path / "sets.json")
