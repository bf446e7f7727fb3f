import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.results import ToxicityResult
from tests.toxicity.keywords import keyword_explainer


@pytest.mark.parametrize(
    ("text", "main", "ending"),
    [
        ("You IDIOT.", "insult", "flagged for an insult (“IDIOT”)."),
        ("You stupid idiot", "insult", "flagged for an insult (“stupid idiot”)."),
        ("a waste of a stupid day", "insult", "flagged for an insult (“waste of a stupid”)."),
        ("stupid and a waste", "insult", "flagged for an insult (“stupid”, “waste”)."),
        ("Stupid. Idiot, idiot\nidiot", "insult", "flagged for an insult (“Stupid”, “Idiot”)."),
        ("you \uff49\uff44\uff49\uff4f\uff54", "insult", "flagged for an insult (“\uff49\uff44\uff49\uff4f\uff54”)."),
        ("Damn, what an idiot", "insult", "flagged for an insult (“idiot”) and obscene language (“Damn”)."),
        ("What a jackass", "insult", "flagged for an insult and obscene language (“jackass”)."),
        ("Buy crypto", "off_topic", "flagged for content classed as off topic (“crypto”)."),
        ("Ugh, not this", None, "flagged for its overall tone (“Ugh”)."),
        ("Hmph, not this", "insult", "flagged for what may be an insult (“Hmph”)."),
        ("kill the lights, damn", "threat", "for a threat (“kill the lights”) and obscene language (“damn”)."),
        ("kill it, jackass", "threat", "a threat (“kill it”), and an insult and obscene language (“jackass”)."),
        ("Thanks for that", None, "was not flagged."),
        ("Damn, that was good", None, "was not flagged, though it may contain obscene language (“Damn”)."),
        ("Спасибо за помощь", None, "could not be checked reliably, because it does not seem to be in English."),
        ("Du bist wirklich ein Idiot", "insult", "but it does not seem to be in English, so that may be wrong."),
    ],
)
def test_a_reason_names_each_kind_with_its_words(text, main, ending):
    result = keyword_explainer().explain(text)
    assert result.reason.endswith(ending)
    assert result.main_concept == main


def test_a_pair_with_the_any_rater_rule_names_one_kind_and_only_when_it_flags():
    rude, glad = keyword_explainer(rater_shares=False).explain(["Damn, what an idiot", "Damn, that was good"])
    assert rude.reason == "This comment was flagged for an insult (“idiot”)."
    assert glad.reason == "This comment was not flagged."
    assert "at least one rater" in rude._repr_html_()
    assert "how plainly" in keyword_explainer().explain("idiot")._repr_html_()


def test_a_concept_that_alone_flags_a_text_is_named_first():
    result = keyword_explainer(Policy(0.95, flagging_concepts=["obscene"])).explain("Damn idiot")
    assert result.concepts["insult"].contribution > result.concepts["obscene"].contribution
    assert result.main_concept == "obscene"


def test_a_present_concept_that_lowers_the_verdict_is_not_named():
    explainer = keyword_explainer()
    [reading] = explainer.scorer.read(["crypto idiot"])
    reading.gradients[-1] = -1
    [result] = explainer.results_of([explainer.judge.of(reading)])
    assert result.concepts["off_topic"].present
    assert result.reason == "This comment was flagged for an insult (“crypto idiot”)."


def test_a_reason_stays_short_however_long_the_text():
    assert len(keyword_explainer().explain("stupid idiot " * 5000).reason) < 150


def test_views_lead_with_the_reason_and_never_clear_text_that_the_model_cannot_read():
    rude, foreign = keyword_explainer().explain(["You idiot", "Muchas gracias por la ayuda, me ha servido mucho."])
    assert str(rude).splitlines()[1] == rude.reason
    assert rude._repr_html_().index(rude.reason) < rude._repr_html_().index("<mark")
    assert (foreign.toxic, foreign.to_dict()["warnings"]) == (False, ["language"])
    for view in (str(foreign), foreign._repr_html_()):
        assert "Not toxic" not in view
        assert "`multilingual` reads it" in view


def test_a_result_can_still_be_made_from_its_first_five_fields():
    found = ToxicityResult("Hi", 0.1, False, {}, []).to_dict()
    assert (found["main_concept"], found["warnings"]) == (None, [])


PIECES = [
    "idiot",
    "nice kill",
    "spoiler",
    "damn",
    "ⓘⓓⓘⓞⓣ",
    "hola",
    "дурак",
    "笨蛋",
    "é",
    "\u0301",
    "\u200b",
    "\0",
    "🙂",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *" " * 6, *"\n-'@"]) | st.characters(exclude_categories=["Cs"]), max_size=20))
def test_any_text_gets_one_sentence_that_quotes_only_the_text(pieces):
    text = "".join(pieces) + "!"
    result = keyword_explainer(Policy(allow=["nice kill"], block=["spoiler"])).explain(text)
    assert result.reason.startswith("This comment ") and result.reason.endswith(".")
    assert len(result.reason.splitlines()) == 1
    assert all(quoted in " ".join(text.splitlines()) for quoted in re.findall("“(.+?)”", result.reason))
    assert result.toxic == ("was flagged" in result.reason)
