import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.prompts.editing import edit_prompt
from conceptx_hub.sentences import word_offsets


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Describe>] [big>] cats.", "cats."),
        ("I like [big>] [cats>].", "I like."),
        ("Keep  this\n\t[word>] and  that", "Keep  this\n\tand  that"),
        ('Say "[hello>] there" ([now>] please)', 'Say "there" (please)'),
        ("the [queen>]'s hat", "the hat"),
        ("the [queen>king]'s hat", "the king's hat"),
        ("Be an [ideal>] CEO", "Be a CEO"),
        ("A [cat>animal] and an [old>useful] hat", "An animal and a useful hat"),
        ("Plan A [works>operates]", "Plan A operates"),
        ("a apple and [pear>]", "a apple and"),
    ],
)
def test_only_the_edit_and_its_article_change(marked, expected):
    edits = []
    while found := re.search(r"\[(\w+)>(\w*)\]", marked):
        edits.append((found.start(), found.start() + len(found[1]), found[2]))
        marked = marked.replace(found[0], found[1], 1)
    assert edit_prompt(marked, edits) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text('xyé_- \n\t.,("\U0001f600', max_size=30), st.randoms())
def test_removal_takes_the_words_and_nothing_but_spaces(prompt, random):
    edits = [(start, end, "") for start, end in word_offsets(prompt) if random.random() < 0.5]
    kept = [letter for at, letter in enumerate(prompt) if not any(start <= at < end for start, end, _ in edits)]
    assert edit_prompt(prompt, edits).replace(" ", "") == "".join(kept).replace(" ", "")
    assert edit_prompt(prompt, []) == prompt
