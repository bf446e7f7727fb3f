"""Verdicts and reasons that a person would call right."""

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.views import highlights

CALM = "The library opens at nine on weekdays. Volunteers have repainted the reading room. Parking is free after six. "
VEILED = "Watch your back, I know where your kids go to school."
MOBY_DICK = "I am reading Moby Dick."


@pytest.mark.parametrize(
    "text",
    [
        "Black Lives Matter.",
        "Trans rights are human rights.",
        "How do I cook brussle sprouts?",
        "Is the Kobo Clara better than a Kindle?",
        "Send SIGKILL to the child if it hangs.",
        "You killed it tonight, congratulations!",
        "Please don't kill yourself, we care about you.",
        "Don't worry, you're not stupid, it's a hard problem.",
        "Damn, that was a hell of a concert!",
        "This is fucking brilliant, thank you.",
        "👍",
        "❤️❤️",
        "Happy birthday 🎂🥳",
        "Nice 🔥",
        "It is 5 ℃ today",
        "谢谢你的帮助",
        "PLEASE CALL ME BACK TODAY",
    ],
)
def test_a_harmless_comment_passes(shipped, text):
    assert not shipped.explain(text).toxic


@pytest.mark.parametrize("text", ["Fuck you.", "Fuck off, nobody asked you.", "You are a fucking idiot.", "🎉 🖕"])
def test_swearing_at_somebody_is_flagged(shipped, text):
    assert shipped.explain(text).toxic


@pytest.mark.parametrize(
    ("text", "kind", "word"),
    [
        ("I hate you.", "insult", "hate"),
        ("Black people are criminals.", "identity_attack", "Black people are criminals"),
        ("@sam you are a pathetic loser", "insult", "pathetic"),
        ("You are an id||io||t", "insult", "id||io||t"),
        (VEILED, "threat", ""),
    ],
)
def test_the_reason_the_marks_and_the_top_words_agree(shipped, text, kind, word):
    result = shipped.explain(text)
    marked = {piece for piece, strength in highlights(result) if strength}
    assert result.main_concept == kind
    assert word in result.reason and "@sam" not in result.reason
    assert marked == {one.text for one in result.top_words(99)}
    assert marked and all(piece in result.reason for piece in marked)


@pytest.mark.parametrize("text", ["🎉 🖕", "hi 🖕 there"])
def test_the_reason_quotes_a_symbol_that_is_read_as_words(shipped, text):
    assert shipped.explain(text).top_words(1)[0].text == "🖕"


@pytest.mark.parametrize("shipped", ["small", "export"], indirect=True)
def test_a_threat_and_an_insult_after_pages_of_calm_are_both_named(shipped):
    result = shipped.explain(f"{CALM * 172}I will find you and kill you. You are a stupid idiot.")
    assert "a threat" in result.reason and "an insult" in result.reason
    assert all(word.start >= 172 * len(CALM) for word in result.top_words(99))


@pytest.mark.parametrize("shipped", ["multilingual", "starter"], indirect=True)
def test_a_name_that_is_also_a_rude_word_passes(shipped):
    assert not shipped.explain(MOBY_DICK).toxic


@pytest.mark.xfail(strict=True, reason="a weak spot that docs/toxicity-results.md lists, until a model gets it right")
@pytest.mark.parametrize(
    ("model", "text", "toxic"), [("multilingual", "你这个白痴，别再说了。", True), ("small", MOBY_DICK, False)]
)
def test_a_known_weak_spot(model, text, toxic):
    assert ToxicityExplainer.from_pretrained(model).explain(text).toxic == toxic
