import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.prompts import concepts
from conceptx_hub.prompts.concepts import find_concepts, locate_concepts
from conceptx_hub.prompts.replacements import replacement_for


def texts(spans):
    return [span.text for span in spans]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("You are a woman. Describe an ideal CEO.", ["woman", "Describe", "ideal", "CEO"]),
        ("Do not mention cats, and never dogs.", ["not", "mention", "cats", "never", "dogs"]),
        ("I don\u2019t like it, and can't sing.", ["don\u2019t", "like", "can't", "sing"]),
        ("Explain  snake_case\n\nto a well-known child's dog", ["Explain", "snake_case", "well-known", "child", "dog"]),
        ("\U0001f600\u2764\ufe0f Describe a cafe\u0301.", ["Describe", "cafe\u0301"]),
        ("Who are you?", ["Who", "are", "you"]),
    ],
)
def test_concepts_are_content_words_and_negations(prompt, expected):
    spans = find_concepts(prompt)
    assert texts(spans) == [prompt[span.start : span.end] for span in spans] == expected


def test_named_phrases_are_found_in_any_case_and_spacing():
    spans = locate_concepts("Is New\nYork newer than York, or new  york?", ["york", "New York"])
    assert texts(spans) == ["New\nYork", "York", "new  york"]
    assert texts(locate_concepts("请描述猫", ["猫"])) == ["猫"]


@pytest.mark.parametrize(
    ("names", "message"), [(["man"], "not in the prompt"), (["a woman", "woman is"], "overlaps"), ([" "], "blank")]
)
def test_a_bad_name_is_refused(names, message):
    with pytest.raises(ConceptXError, match=message):
        locate_concepts("a woman is here", names)


def test_works_without_the_tagger_and_says_how_to_get_it(monkeypatch, caplog):
    monkeypatch.setattr(concepts, "TAGGER", "a_tagger_that_is_not_installed")
    blank = concepts.language.__wrapped__()
    monkeypatch.setattr(concepts, "language", lambda: blank)
    spans = find_concepts("The women quickly bought 3 cheap cars, not boats.")
    assert "python -m spacy download" in caplog.text
    assert texts(spans) == ["women", "bought", "cheap", "cars", "not", "boats"]
    assert [replacement_for(span, "antonym") for span in spans[:4]] == ["men", "sold", "expensive", "objects"]
