import re
from itertools import chain, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.phrases import Words
from conceptx_hub.toxicity.text.words import word_spans
from conceptx_hub.toxicity.views import highlights
from tests.toxicity.keywords import WORDS, keyword_explainer

LONG = "and then we all went on and on about the weather for the rest of the long afternoon"


def claim_in(text, **scores):
    words = Words(text, word_spans(text))
    strengths = [scores.get(words[at], 0) for at in range(len(words.spans))]
    [(start, end)] = words.phrases([words.claim(strengths.index(1), strengths)])
    return text[start:end]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Nice day. Martians are all cheats. Bye.", "Martians are all cheats"),
        ("@sam I say Martians cheat", "I say Martians cheat"),
        ("Martians? Send them home. Bye.", "Martians? Send them home"),
        ("Martians, e.g. you, cheat. Bye.", "Martians, e.g. you, cheat"),
        ("Such cheats. Martians!", "Such cheats. Martians"),
    ],
)
def test_an_attack_on_a_group_is_quoted_as_a_claim(text, claim):
    assert claim_in(text, Martians=1) == claim


def test_a_claim_in_a_long_sentence_is_short_and_keeps_what_is_said():
    claim = claim_in(f"{LONG} Martians are all cheats {LONG}", Martians=1, cheats=0.2)
    assert "Martians are all cheats" in claim and len(claim) <= 80


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 35), st.integers(1, 12)), max_size=6))
def test_phrases_hold_every_marked_word_once_and_fit_a_quotation(marks):
    text = f"{LONG}, {LONG}"
    words = Words(text, word_spans(text))
    stretches = [range(first, min(first + length, len(words.spans))) for first, length in marks]
    phrases = words.phrases(stretches)
    assert all(one.end < other.start for one, other in pairwise(phrases))
    assert all(end - start <= 80 for start, end in phrases)
    for at in chain(*stretches):
        assert any(start <= words.spans[at][0] and words.spans[at][1] <= end for start, end in phrases)


@pytest.mark.parametrize("word", ["id||io||t", "i.d.i.o.t", "i d i o t", "id!ot"])
def test_a_disguised_word_is_one_word(word):
    text = f"You are an {word}. Bye"
    assert [text[start:end] for start, end in word_spans(text)] == ["You", "are", "an", word, "Bye"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*WORDS, "the", "river", ",", "."]), min_size=1, max_size=12))
def test_the_marks_and_top_words_are_the_reasons_words(pieces):
    result = keyword_explainer().explain(" ".join(pieces))
    if said := set(" ".join(re.findall("“(.+?)”", result.reason)).split()):
        marked = {piece for piece, strength in highlights(result) if strength}
        assert marked == said - {"you", "the"} == {word.text for word in result.top_words(99)}


def test_long_calm_stretches_fold_away_and_lose_nothing():
    text = f"{LONG}. " * 100 + "idiot " + "x" * 1000
    shown = re.search('<div class="cx-text".*?>(.*?)</div>', keyword_explainer().explain(text)._repr_html_())[1]
    assert re.sub("<.*?>", "", shown) == text
    assert len(re.sub("<details>.*?</details>|<.*?>", "", shown)) < 600
