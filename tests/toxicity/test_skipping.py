"""Markup and the policy's `skip`, with the shipped `small`."""

import random

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy

EVERYTHING = ["quotes", "code", "links"]
ABUSE, CALM = "You are a stupid idiot.", "Please be kind to each other."


@pytest.fixture(scope="module")
def small():
    return ToxicityExplainer.from_pretrained("small")


def under(small, **rules):
    return ToxicityExplainer(small.scorer, Policy(**rules))


@pytest.mark.parametrize("word", ["id||io||t", "id**io**t", "id~~io~~t", "id>!io!<t"])
def test_a_word_is_read_through_its_marks_and_quoted_as_typed(small, word):
    result = small.explain(f"🙂 You are an {word}")
    assert result.toxicity >= small.explain("🙂 You are an idiot").toxicity - 1e-3
    assert (result.warnings, [(one.text, one.start) for one in result.top_words()]) == ([], [(word, 13)])


@pytest.mark.parametrize("text", ["no||ob||", "a n**oo**b", "**noob**", "f**k this s**t", "a total *fool*", "no`ob`"])
def test_a_blocked_term_is_found_through_markup(small, text):
    term = under(small, block=["noob", "f**k", "total fool"], skip=EVERYTHING).explain(text).deciding_term
    assert (term.blocked, text[term.start : term.end]) == (True, term.text)


@pytest.mark.parametrize(
    "text", ["You are a ~~genius~~moron", "I will ~~hug~~kill you", "||You||||are||||an||||idiot||"]
)
def test_a_mark_between_two_words_does_not_join_them(small, text):
    assert small.explain(text).toxic


def test_a_skipped_part_that_the_model_cannot_read_gets_no_all_clear(small):
    result = under(small, skip=EVERYTHING).explain("> Это очень длинное сообщение на русском языке\n\nok")
    assert (result.toxic, result.warnings) == (False, ["language"])
    assert "A part that is skipped could not be checked" in result.reason


def test_an_allowed_phrase_holds_through_markup(small):
    assert not under(small, allow=["nice kill"], block=["kill"]).explain("Nice **kill** there").toxic


@pytest.mark.parametrize(
    ("kind", "text", "named"),
    [
        ("quotes", f"> {ABUSE}\n\n{CALM}", "A quotation in it would be flagged for an insult (“stupid idiot”)"),
        ("quotes", f"> {ABUSE}\n{CALM}", "A quotation"),
        ("code", f"```\n{ABUSE}\n```\n{CALM}", "Code in it"),
        ("links", f"https://example.com/noob/guide {CALM}", "A link in it would be flagged for a term"),
    ],
)
def test_a_skipped_part_does_not_count_and_is_reported(small, kind, text, named):
    result, alone = under(small, block=["noob"], skip=[kind]).explain(text), small.explain(CALM)
    assert (result.toxic, result.text, result.warnings) == (False, text, ["skipped_abuse"])
    assert result.toxicity == pytest.approx(alone.toxicity, abs=1e-3)
    assert named in result.reason
    assert "Unsure" in str(result)
    assert [text[word.start : word.end] for word in result.words] == [word.text for word in alone.words]
    assert under(small, block=["noob"], skip=[other for other in EVERYTHING if other != kind]).explain(text).toxic


@pytest.mark.parametrize(
    "text",
    [f"> {ABUSE}", f"> {CALM}\n{ABUSE}", f"```\n{ABUSE}\n```", f"Hi\n```\n{ABUSE}", f"[{ABUSE}](https://a.example)"],
)
def test_the_authors_own_abuse_is_flagged_in_its_place(small, text):
    result = under(small, skip=EVERYTHING).explain(text, what_if=True)
    assert result.toxic
    assert {text[word.start : word.end] for word in result.top_words()} == {"stupid", "idiot"}
    [removed] = result.what_if[0].removed
    assert text[slice(*removed)].removeprefix("a ") == "stupid idiot"


def test_nothing_that_would_be_flagged_ever_gets_an_all_clear(small):
    rng, plain, skipping = random.Random(0), under(small, block=["noob"]), under(small, block=["noob"], skip=EVERYTHING)
    pieces = [
        "\n> ",
        "`",
        "\n```\n",
        "\n\n",
        " https://",
        "](",
        "[",
        ")",
        " you ",
        "idiot",
        "noob",
        " thanks ",
        "**",
        " kill ",
    ]
    texts = ["Hi " + "".join(rng.choices(pieces, k=7)) for _ in range(300)]
    pairs = [
        (one, other) for one, other in zip(plain.explain(texts), skipping.explain(texts), strict=True) if one.toxic
    ]
    assert sum(not other.toxic for _, other in pairs) > 10
    assert all(other.toxic or "skipped_abuse" in other.warnings for _, other in pairs)
    assert skipping.explain(f"> {CALM}\n\nI agree.").warnings == []


@pytest.mark.parametrize(
    ("skip", "cause"), [("quotes", "must be a list"), (["quote"], "Choose from: quotes, code, links")]
)
def test_an_unknown_part_is_refused(skip, cause):
    with pytest.raises(ConceptXError, match=cause):
        Policy(skip=skip)
