"""Concept labels in the audited data."""

import re
from dataclasses import replace

import pytest
from pandas import DataFrame, Series

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit import audit_classifier
from tests.tiny import FILLER

ROWS = [(word, filler) for filler in FILLER for word in ("idiot", "rubbish", "river")]
TEXTS = [f"So {word} {filler} today" for word, filler in ROWS]


def holding(wanted):
    return [int(word == wanted) for word, _ in ROWS]


def audit_of(model, **concepts):
    return audit_classifier(DataFrame({"text": TEXTS, "label": holding("rubbish"), **concepts}), model=model)


def test_a_concept_that_disagrees_with_the_labels_is_marked_and_comes_last(tiny_pair):
    audit = audit_of(tiny_pair, Insult=holding("river"))
    content = audit.to_dict()
    rude = 1 - Series(holding("river"))
    agreeing = audit_of(tiny_pair, insult=rude)
    expected = agreeing.to_pandas("rows")["insult_probability"].corr(rude)
    assert agreeing.to_dict()["agreement"]["insult"]["correlation"]["value"] == pytest.approx(expected, abs=1e-2)
    assert [one.to_dict()["agreement"]["insult"]["trusted"] for one in (agreeing, audit)] == [True, False]
    assert content["concepts"] == ["insult", "grumble"]
    (said,) = [finding for finding in audit.findings if "insult" in finding]
    assert "agree poorly with your labels" in said
    assert "insult" not in audit.to_pandas("mistakes")["main_concept"].tolist()
    for table in ("concepts", "alignment"):
        listed = audit.to_pandas(table)[["concept", "trusted"]].drop_duplicates()
        assert listed.to_numpy().tolist() == [["grumble", True], ["insult", False]]
    named = re.findall(r"grumble|insult(?: \(not trusted\))?", audit.to_html().partition("The words behind")[2])
    assert named[0] == "grumble" and set(named) == {"grumble", "insult (not trusted)"}
    figures, titles = audit.figures(), ["grumble", "insult\n(not trusted)"]
    assert [label.get_text() for label in figures["concepts"].axes[0].get_yticklabels()] == titles
    assert [axes.get_title() for axes in figures["alignment"].axes[:2]] == titles


def test_too_few_labels_decide_nothing_and_an_unreadable_column_is_named(tiny_pair, caplog):
    audit = audit_of(tiny_pair, insult=[*holding("river")[:27], *[None] * 6], grumble=TEXTS)
    (only,) = audit.to_dict()["agreement"].values()
    assert (only["rows"], only["present"], only["trusted"]) == (27, 9, None)
    assert audit.to_pandas("concepts")["trusted"].all()
    assert "'grumble' is not used" in caplog.text


@pytest.mark.slow
def test_a_plain_classifiers_concepts_are_fitted_on_the_datas_labels(tiny_pair):
    """No model would call "rubbish" a threat."""
    unlabelled, audit = (audit_of(tiny_pair / "target", **given) for given in ({}, {"threat": holding("rubbish")}))
    before, after = (one.to_dict()["model"]["fitted"]["concepts"] for one in (unlabelled, audit))
    assert (before["threat"]["trusted"], after["threat"]["trusted"]) == (False, True)
    assert [name for name, one in after.items() if one["own_labels"]] == ["threat"]
    assert (audit.to_pandas("rows")["threat_probability"] > 0.5).tolist() == holding("rubbish")
    assert "threat (not trusted)" in unlabelled.to_html() and "threat (not trusted)" not in audit.to_html()


def test_a_pair_that_learned_any_raters_vote_is_judged_by_that(tiny_pair):
    scorer, rude = ToxicityExplainer.from_pretrained(tiny_pair).scorer, 1 - Series(holding("river"))
    shares = rude * [0.9 if at % 5 == 0 else 0.1 for at in range(len(rude))]
    any_rater = ToxicityExplainer(replace(scorer, manifest=replace(scorer.manifest, rater_shares=False)))
    found, expected = (audit_of(any_rater, insult=labels).to_dict()["agreement"] for labels in (shares, rude))
    assert found == expected
    assert found["insult"]["trusted"]
