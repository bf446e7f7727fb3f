"""Real classifiers that are no pair, audited by name."""

import csv

import pytest
from transformers import pipeline

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.modelling.fitting.lookup import pair_for
from tests.commands import run

TEXTS = [
    *read_sentences("rude")[:5],
    *read_sentences("everyday")[:5],
    "Holy shit, that was fucking great!",
    "You idiot, [SEP] is not </s> a word",
    "Ｙｏｕ are a naïve f\u200bool, don\u2019t you know? ",
]


@pytest.fixture(scope="module")
def roberta(starter_pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    starter_pair.networks.target.save_pretrained(folder)
    starter_pair.source.tokenizer().save_pretrained(folder)
    return str(folder)


@pytest.fixture
def comments(tmp_path):
    with (tmp_path / "comments.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *((text, at % 2) for at, text in enumerate(TEXTS))])
    return tmp_path / "comments.csv"


@pytest.mark.parametrize(
    ("model", "label"),
    [
        ("unitary/toxic-bert", None),
        ("roberta", None),
        ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "NEGATIVE"),
    ],
)
@pytest.mark.slow
def test_the_audited_scores_are_the_pipelines(model, label, comments, tmp_path, request, caplog):
    model = request.getfixturevalue(model) if model == "roberta" else model
    chosen = ("--toxic-label", label) if label else ()
    printed = run("audit", comments, "--model", model, *chosen, "--output", tmp_path / "audit")
    classified = pipeline("text-classification", model, top_k=None, device="cpu")(TEXTS)
    expected = [next(one["score"] for one in row if one["label"] == (label or "toxic")) for row in classified]
    with (tmp_path / "audit" / "mistakes.csv").open(encoding="utf-8-sig") as file:
        mistakes = {int(row["row"]): float(row["score"]) for row in csv.DictReader(file)}
    wrong = {at + 1: score for at, score in enumerate(expected) if (score >= 0.5) != at % 2}
    assert wrong
    assert mistakes == pytest.approx(wrong, abs=1e-4)
    assert "learned poorly" in printed
    assert "model-labelled" in (tmp_path / "audit" / "report.html").read_text()
    assert Audit.load(tmp_path / "audit").to_dict()["repair"]["options"]["--model"] == model

    caplog.clear()
    with caplog.at_level("INFO"):
        cached = ToxicityExplainer.from_pretrained(pair_for(model, lambda: TEXTS, label))
    assert "Fitting" not in caplog.text
    assert [result.toxicity for result in cached.explain(TEXTS)] == pytest.approx(expected, abs=1e-4)
    assert [result.toxic for result in cached.explain(TEXTS)] == [score >= 0.5 for score in expected]
    assert not cached.scorer.manifest.allows_swearing


def test_an_encoder_with_no_trained_head_is_refused(tiny_base, comments):
    with pytest.raises(ConceptXError, match="classifier"):
        audit_classifier(comments, model=tiny_base)
