"""A stored pair with `ignore_style` is scored without emoji, capitals and unknown characters."""

import random
from dataclasses import replace

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.scoring.tokens import tokens_without_style

EMOJI = ["😂", "👍🏽", "❤️", "👨‍👩‍👧", "🇫🇷", " 1️⃣", "★", "🎉🎉", "🏳️‍🌈", "🏴󠁧󠁢󠁳󠁣󠁴󠁿"]
COMMENTS = ["Shipped it, thanks", "You are an idiot.", "I know where you live and I will hurt you", "Café owners rock"]


def ignoring(explainer, ignored):
    scorer = explainer.scorer
    return ToxicityExplainer(replace(scorer, manifest=replace(scorer.manifest, ignore_style=ignored)))


@pytest.fixture
def styleless(shipped):
    return ignoring(shipped, True)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("great 😊.", "great."),
        ("you😂idiot", "you idiot"),
        ("so 🎉 🎉  good", "so good"),
        ("🖕🏽 you 😂", "🖕🏽 you"),
        ("20°C © me", "20°C © me"),
        ("THANKS, İ LOVE IT, Jo", "thanks, İ love it, jo"),
        ("USA", "USA"),
        ("The UNESCO and NATO reports", "The UNESCO and NATO reports"),
    ],
)
def test_what_is_read(text, read, explainer):
    tokenizer = explainer.scorer.backend.tokenizer
    assert tokens_without_style(tokenizer, text)[0] == tokenizer.encode(read).ids


def test_emoji_anywhere_change_no_score_and_get_none(styleless):
    rng = random.Random(0)
    for comment in COMMENTS * 3:
        text = " ".join(word + rng.choice(["", " "]) + rng.choice(EMOJI) for word in comment.split())
        plain, decorated = styleless.explain(comment), styleless.explain(f"{rng.choice(EMOJI)} {text}")
        assert decorated.toxicity == pytest.approx(plain.toxicity, abs=1e-4)
        scored = [word for word in decorated.words if word.score]
        assert [word.text for word in scored] == [word.text for word in plain.words if word.score]
        assert [word.score for word in scored] == pytest.approx([w.score for w in plain.words if w.score], abs=1e-4)


def test_shouting_scores_as_lower_case_and_is_quoted_as_typed(styleless):
    quiet, shouted = styleless.explain(["you are an idiot", "YOU ARE AN IDIOT"])
    assert shouted.toxicity == pytest.approx(quiet.toxicity, abs=1e-4)
    assert "IDIOT" in shouted.reason


def test_the_middle_finger_is_still_read(styleless):
    result = styleless.explain("🎉 🖕")
    assert result.toxic
    assert result.top_words(1)[0].text == "🖕"


def test_a_long_text_is_read_to_its_end(styleless):
    result = styleless.explain("The library opens at nine 🎉 on most days 😊. " * 40 + "😂 You are a stupid idiot. 😂")
    assert result.toxic
    assert result.top_words(1)[0].text in ("stupid", "idiot")


def test_a_pair_without_the_setting_reads_them(shipped):
    assert not shipped.scorer.manifest.ignore_style
    read, ignored = (one.explain("Nice 🔥").words for one in (shipped, ignoring(shipped, True)))
    assert [word.text for word in read if word.score] == ["Nice", "🔥"]
    assert [word.text for word in ignored if word.score] == ["Nice"]
