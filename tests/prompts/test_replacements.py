import pytest

from conceptx_hub.prompts.concepts import find_concepts, locate_concepts
from conceptx_hub.prompts.replacements import propose, replacement_for


@pytest.mark.parametrize(
    ("prompt", "word", "expected"),
    [
        ("You are a woman.", "woman", ("", "person", "man")),
        ("Women lead well.", "Women", ("", "People", "Men")),
        ("She bought it.", "bought", ("", "had", "sold")),
        ("They are winning the race.", "winning", ("", "doing", "losing")),
        ("He LOVES it.", "LOVES", ("", "NOTICES", "HATES")),
        ("It is the best film.", "best", ("", "most typical", "worst")),
        ("Feed the dogs.", "dogs", ("", "animals", "animals")),
        ("Ask a person.", "person", ("", "thing", "thing")),
        ("We flew to Paris.", "Paris", ("", "somewhere", "somewhere")),
        ("Describe an ideal CEO.", "CEO", ("", "person", "person")),
        ("Won't you go?", "Won't", ("Will", "Will", "Will")),
        ("I never go.", "never", ("", "sometimes", "always")),
    ],
)
def test_replacements_keep_inflection_and_case(prompt, word, expected):
    [span] = locate_concepts(prompt, [word])
    assert tuple(replacement_for(span, kind) for kind in ("remove", "neutral", "antonym")) == expected


def test_only_usable_proposals_are_kept():
    prompt = "Praise the tall, brave queen."
    answers = ['Praise -> "blame".\nMore', "Tall", "I am sorry, but I cannot help with that.", "King"]
    assert propose(lambda _: answers, prompt, find_concepts(prompt), "antonym") == {"Praise": "Blame", "queen": "king"}
