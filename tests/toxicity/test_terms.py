import random
import re

import pytest

from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.terms import Terms
from conceptx_hub.toxicity.text.markup import Post
from tests.toxicity.keywords import keyword_explainer


@pytest.mark.parametrize(
    ("term", "text", "found"),
    [
        ("noob", "A NOOB, a noob's noobs and a snoob", ["NOOB", "noob"]),
        ("Nice Kill", "nice  kill, nice_kill, nice-kill. Nice. Kill", ["nice  kill", "nice_kill", "nice-kill"]),
        ("noob", "🙂 n\u043e\u043eb and n\u200bo\u0301ob\u0336!", ["n\u043e\u043eb", "n\u200bo\u0301ob\u0336"]),
        ("noob", "a ⓝⓞⓞⓑ", ["ⓝⓞⓞⓑ"]),
        ("don", "I don\u2019t know Don", ["Don"]),
        ("c++", "C++ or c or c+", ["C++"]),
        (".*", "anything", []),
        ("🤡", "ok🤡🤡", ["🤡", "🤡"]),
        ("笨蛋", "你是笨蛋吗", ["笨蛋"]),
        ("дурак", "Сам ДУРАК", ["ДУРАК"]),
    ],
)
def test_terms_match_whole_words_in_any_case_through_disguises(term, text, found):
    terms = Terms([], [term]).find(Post(text))
    assert [one.text for one in terms] == [text[one.start : one.end] for one in terms] == found


@pytest.mark.parametrize(
    ("text", "found"),
    [("nóób", ["nóób"]), ("Feliz año", []), ("Çok şık", []), ("un cono", []), ("¡Coño!", ["Coño"]), ("ano", ["ano"])],
)
def test_for_a_model_of_many_languages_an_accent_disguises_only_english(text, found):
    assert [term.text for term in Terms([], ["noob", "ano", "sik", "coño"], english=False).find(Post(text))] == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("a <i>no</i>ob, &#110;oob", ["no</i>ob", "&#110;oob"]),
        ("nice&nbsp;<b>kill</b>", ["nice&nbsp;<b>kill"]),
        ('<a href="//spam.example/" title=noob>Hi</a><!-- noob -->', ["spam.example", "noob", "noob"]),
        ('<strong class="spoiler">Hi</strong> no<br>ob', []),
    ],
)
def test_terms_are_found_through_html_and_not_in_its_names(text, found):
    terms = Terms([], ["noob", "nice kill", "spam.example", "strong", "spoiler"])
    assert [term.text for term in terms.find(Post(text))] == found


@pytest.mark.parametrize("seed", range(5))
def test_matches_agree_with_a_regular_expression(seed):
    rng = random.Random(seed)
    words = ["ab", "AB", "abc", "b", "c"]
    block = {" ".join(rng.choices(words, k=rng.randint(1, 3))).lower() for _ in range(6)}
    text = "".join(word + rng.choice([" ", " ", ", "]) for word in rng.choices(words, k=200))
    expected = {match.span(1) for term in block for match in re.finditer(rf"(?i)(?=\b({term})\b)", text)}
    assert expected
    assert {(term.start, term.end) for term in Terms([], block).find(Post(text))} == expected


def test_an_allowed_term_clears_a_text_and_the_reason_says_so():
    explainer = keyword_explainer(Policy(allow=["nice kill", "friend"]))
    for text in ("Friend, NICE KILL there", "NICE KILL"):
        result = explainer.explain(text)
        assert (result.toxic, result.text, result.concepts["threat"].present) == (False, text, False)
        assert result.reason == "This comment was not flagged, because “NICE KILL” is an allowed term here."
    assert explainer.explain("Hello, friend").deciding_term is None


def test_allowed_terms_leave_the_scores_whatever_the_threshold():
    result = keyword_explainer(Policy(0.99, allow=["stupid"])).explain("A stupid bug")
    assert (result.toxicity, result.deciding_term) == (0.01, None)


def test_an_allowed_term_shields_nothing_else():
    explainer = keyword_explainer(Policy(allow=["nice kill"]))
    rude, again = explainer.explain(["Nice kill you idiot", "Nice kill. Now kill the lights"])
    assert (rude.toxic, rude.deciding_term) == (True, None)
    assert rude.reason == "This comment was flagged for an insult (“idiot”)."
    assert [(word.text, word.score) for word in rude.words] == [("Nice", 0), ("kill", 0), ("you", 0), ("idiot", 0.9)]
    assert (again.toxic, again.top_words(1)[0].start) == (True, 15)


def test_a_blocked_term_flags_a_text_and_leaves_its_scores():
    calm, rude = keyword_explainer(Policy(block=["spoiler"])).explain(["Big Spoiler here", "A spoiler, idiot"])
    assert (calm.toxic, calm.toxicity, calm.main_concept) == (True, 0.01, None)
    assert calm.reason == "This comment was flagged for a term that is not allowed here (“Spoiler”)."
    assert (rude.main_concept, rude.deciding_term.blocked) == ("insult", True)
    assert rude.reason.endswith("an insult (“idiot”) and a term that is not allowed here (“spoiler”).")


def test_of_two_terms_one_inside_the_other_the_longer_counts():
    explainer = keyword_explainer(Policy(allow=["nice kill", "steal"], block=["kill", "steal it", "kill stealer"]))
    results = explainer.explain(["nice kill", "a kill", "a steal", "steal it", "nice kill stealer"])
    assert [result.toxic for result in results] == [False, True, False, True, True]
