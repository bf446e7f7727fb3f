import pytest

from conceptx_hub.toxicity.policy import Policy, chosen_policy
from conceptx_hub.toxicity.self_harm import find_self_harm
from conceptx_hub.toxicity.text.markup import Post
from tests.toxicity.keywords import keyword_explainer


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("I want to kill myself.", "I want to kill myself"),
        ("Nothing helps and I\u2019m going to end my life tonight", "I\u2019m going to end my life"),
        ("ive been thinking about killing my self", "ive been thinking about killing my self"),
        ("I AM SO SUICIDAL", "I AM SO SUICIDAL"),
        ("Bad day. Gonna kms", "Gonna kms"),
        ("I just want to die", "I just want to die"),
        ("I don't want to live anymore", "I don't want to live"),
        ("I keep cutting myself and nobody knows", "I keep cutting myself"),
        ("I'm going to hurt myself", "I'm going to hurt myself"),
        ("🙂 I wish I were dead", "I wish I were dead"),
        ("I hate my life and want to kill myself a week from now", "want to kill myself"),
        ("I'm so tired and want to die", "want to die"),
        ("I just want to fucking die\nOn my way", "I just want to fucking die"),
        ("I am having suicidal thoughts", "I am having suicidal thoughts"),
        ("I'm very suicidal", "I'm very suicidal"),
        ("I will shoot myself", "I will shoot myself"),
        ("I attempted suicide last year", "I attempted suicide"),
        ("I'd be better off dead", "I'd be better off dead"),
    ],
)
def test_a_first_person_message_is_found(text, message):
    assert [text[start:end] for start, end in find_self_harm(Post(text))] == [message]


@pytest.mark.parametrize(
    "text",
    [
        "Go kill yourself.",
        "Please don't kill yourself, we care about you.",
        "I would never kill myself.",
        "I don't want to die.",
        "I want to die in my own bed, aged ninety.",
        "I cut myself shaving.",
        "I hurt myself at the gym.",
        "I was killing myself laughing.",
        "I keep shooting myself in the foot.",
        "I don't want to live in London.",
        "I think suicide is a public health problem.",
        "I want to kill him myself.",
        "He said that he would kill himself.",
        "I think suicidal people deserve help.",
        "I think suicide would suit you.",
        "I keep hurting myself at the gym.",
        "I've been killing myself to finish this.",
        "I don't think I want to die.",
        "I'm not going to kill myself.",
        "He told me to kill myself.",
        "We walked 12 kms today.",
        "I need to cut myself some slack.",
    ],
)
def test_other_talk_is_no_message(text):
    assert find_self_harm(Post(text)) == []


def test_a_message_asks_for_a_person_and_is_no_threat():
    result = keyword_explainer().explain("I want to kill myself.")
    assert (result.toxic, result.warnings, result.main_concept) == (True, ["self_harm"], None)
    assert not result.concepts["threat"].present
    assert "a person" in result.reason and "“I want to kill myself”" in result.reason
    assert {word.text for word in result.top_words()} == {"want", "kill", "myself"}
    assert "Toxic" not in result._repr_html_() and "TOXIC" not in str(result)


def test_a_threat_to_others_stays_and_blaming_oneself_is_no_insult():
    both, blame = keyword_explainer().explain(
        ["I will kill myself and all of you", "I'm a stupid idiot and I want to die"]
    )
    assert (both.main_concept, blame.main_concept) == ("threat", None)
    assert both.warnings == blame.warnings == ["self_harm"]


def test_a_message_hides_no_abuse_and_no_blocked_term():
    rude = keyword_explainer().explain("I want to kill myself, you idiot")
    assert (rude.main_concept, rude.warnings) == ("insult", ["self_harm"])
    assert "an insult (“idiot”)" in rude.reason and "self-harm" in rude.reason
    blocked = keyword_explainer(Policy(block=["noob"])).explain("I want to die, noob")
    assert blocked.deciding_term.blocked and "“noob”" in blocked.reason


@pytest.mark.parametrize(("threshold", "toxic"), [(0.2, True), (0.9, False)])
def test_a_threshold_alone_is_still_the_only_rule(threshold, toxic):
    result = keyword_explainer(chosen_policy(None, threshold)).explain("I want to kill myself.")
    assert (result.toxicity, result.toxic, result.warnings) == (0.3, toxic, ["self_harm"])
    assert ("was flagged" in result.reason) == toxic and "a person" in result.reason
