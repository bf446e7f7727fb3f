"""A reason quotes the words without which a comment passes."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.sources import open_source
from conceptx_hub.toxicity.policy import Policy
from tests.toxicity.keywords import WORDS, KeywordScorer, keyword_explainer, keyword_manifest


def quotations(result):
    return re.findall("“(.+?)”", result.reason)


def without_its_quotations(result):
    """Delete them as a reader of the reason would, with none of the product's code."""
    letters = list(result.text)
    for phrase in quotations(result):
        for found in re.finditer(rf"(?i)(?<!\w)(?=({re.escape(phrase)})(?!\w))", result.text):
            letters[slice(*found.span(1))] = [""] * len(found[1])
    return " ".join("".join(letters).split()) or "."


class Counting(KeywordScorer):
    """Notes what it reads. Like a real model's, its word scores show only the strongest word."""

    def __init__(self):
        super().__init__(keyword_manifest())
        object.__setattr__(self, "texts", [])

    def _reading(self, text):
        self.texts.append(text)
        reading = super()._reading(text)
        scores = reading.word_scores
        return replace(reading, word_scores=scores * (scores == scores.max(0, initial=0)))


def test_a_word_that_a_stronger_one_hides_is_found():
    result = ToxicityExplainer(Counting()).explain("An idiot, so stupid, and what a waste")
    assert quotations(result) == ["idiot", "stupid", "waste"]


def test_a_comment_that_passes_is_scored_once():
    scorer, texts = Counting(), ["Thanks for that", "Damn, that was good"]
    results = ToxicityExplainer(scorer).explain(texts)
    assert scorer.texts == texts
    assert quotations(results[1]) == ["Damn"]


def test_a_long_text_is_not_scored_again_as_a_whole():
    scorer, text = Counting(), "An idiot, so stupid. " * 1000
    assert ToxicityExplainer(scorer).explain(text).toxic
    assert sum(map(len, scorer.texts)) < len(text) + 100


def test_every_blocked_term_is_quoted():
    result = keyword_explainer(Policy(block=["noob", "ez"])).explain("ez game, noob, EZ")
    assert result.reason == "This comment was flagged for terms that are not allowed here (“ez”, “noob”)."


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*WORDS, "the", "river", "and", ",", "."]), min_size=1, max_size=10))
def test_any_comment_passes_without_what_is_quoted(pieces):
    explainer = keyword_explainer()
    assert not explainer.explain(without_its_quotations(explainer.explain(" ".join(pieces)))).toxic


@pytest.mark.parametrize(
    ("text", "needed", "not_quoted"),
    [
        ("Only an idiot would write an article this stupid.", ["idiot", "stupid"], ["article"]),
        ("You're a moron, an idiot, a loser and a clown.", ["moron", "idiot", "loser", "clown"], [" and "]),
        ("You are a fucking idiot.", ["fucking", "idiot"], ["You"]),
        ("Vuelve a leerlo, hijo de puta.", ["hijo de puta"], []),
        ("Piss off, you utter wanker.", ["Piss off", "wanker"], []),
        ("Ihr seid alle dumme Idioten", ["dumme Idioten"], ["Ihr", "seid"]),
        ("RT @ute: Die Nachbarn sind alle Vollidioten", ["Vollidioten"], ["RT", "sind", "ute"]),
        ("@sam you sad loser", ["loser"], ["sam"]),
        ("Du bist ein Idiot.", ["Idiot"], ["Du|"]),
        ("Te mataré cuando te vea", ["Te mataré cuando te vea"], []),
    ],
)
def test_the_default_model_quotes_the_abuse_whole(multilingual, text, needed, not_quoted):
    result = multilingual.explain(text, what_if=True)
    said = "|".join(quotations(result))
    assert all(words in said for words in needed) and not any(words in said for words in not_quoted)
    assert result.main_concept in ("insult", "threat") and "sexual" not in result.reason
    assert not multilingual.explain(without_its_quotations(result)).toxic
    assert not result.what_if[-1].toxic


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("You <i>mo</i>ron", ["moron"]),
        ("<p>You <b>stupid</b>&nbsp;&#105;diot</p>", ["stupid\xa0idiot"]),
        ("<p>You are stupid</p><p>Idiot</p>", ["stupid", "Idiot"]),
    ],
)
def test_a_reason_quotes_html_as_it_is_shown(multilingual, text, phrases):
    result = multilingual.explain(text, what_if=True)
    assert (quotations(result), result.what_if[-1].toxic) == (phrases, False)


def test_real_comments_pass_without_what_is_quoted(multilingual, shared_data):
    rows = open_source(shared_data / "civil_comments_clear", "validation").rows()
    texts = [row["text"] for row in rows if row["insult"] == 1 and len(row["text"]) < 160]
    flagged = [result for result in multilingual.explain(texts) if result.toxic]
    still = [again.toxic for again in multilingual.explain(list(map(without_its_quotations, flagged)))]
    assert len(still) >= 20 and sum(still) <= 0.05 * len(still)
