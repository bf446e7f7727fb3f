import random
import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conceptx_hub.toxicity.text.markup import SKIPPABLE, Post, skipped_in

PIECES = [
    "*",
    "**",
    "_",
    "~~",
    "||",
    "`",
    "```\n",
    "\n",
    "> ",
    ">!",
    "!<",
    "[",
    "](",
    ")",
    "http://",
    " ",
    "é",
    "🙂",
    "ab",
]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("You *utter* **fool**, ~~sorry~~ _not_ sorry", ["You utter fool, sorry not sorry"]),
        ("🙂 é id||io||t, [spoiler]fool[/spoiler]", ["🙂 e id||io||t, fool", "🙂 e idiot, fool"]),
        ("id>!io!<t, ||a||||b||", ["id>!io!<t, ||a||||b||", "idiot, ab"]),
        ("    ***fool***", ["    fool"]),
        ("n**oo**b", ["n**oo**b", "noob"]),
        ("f**k this s**t, *now*", ["f**k this s**t, now", "fk this st, now"]),
        ("2 * 3 * 4, snake_case_name, f*ck, `*kept*`", ["2 * 3 * 4, snake_case_name, f*ck, `*kept*`"]),
        ("||||", ["||||"]),
    ],
)
def test_marks_go_and_masked_letters_stay(text, readings):
    assert [one.plain for one in Post(text).readings()] == readings


@pytest.mark.parametrize("seed", range(5))
def test_the_words_are_those_that_another_parser_shows(seed):
    rng = random.Random(seed)
    for _ in range(200):
        text = "a" + "".join(rng.choices(["*", "**", "_", " ", "ab", "é", ", "], k=10)) + "z"
        shown = unescape(re.sub("<.*?>", "", MarkdownIt().renderInline(text)))
        assert Post(text).readings()[-1].plain == shown.replace("é", "e"), text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("> One\n>> two `x`\nMine\n\n> é 🙂\n\nMine", ["> One", ">> two `x`", "> é 🙂"]),
        ('[quote="sam, post:2"]\nTheirs\n[/quote]\nMine', ['[quote="sam, post:2"]\nTheirs\n[/quote]']),
        ("Run `kill` or\n```sh\n> kill\n```\nthen", ["`kill`", "```sh\n> kill\n```"]),
        ("[My words](/t/1) or https://a.example/b and", ["(/t/1)", "https://a.example/b"]),
        ("[quote]a[quote=b]c[/quote]d[/quote]Mine[/quote][quote]Mine", ["[quote]a[quote=b]c[/quote]d[/quote]"]),
        ("Use:\n```\nkill it```\nMine", ["```\nkill it```"]),
        ("[Docs](https://a.example/b)Mine www.a.example/b_(c)—Mine", ["(https://a.example/b)", "www.a.example/b_(c)"]),
        (">!Mine!<\n\nMine > yours\n\n    Mine\n\nid`io`t\n\n```\nMine", []),
    ],
)
def test_only_what_is_plainly_borrowed_is_skipped(text, parts):
    assert [text[start:end] for _, start, end in skipped_in(text, SKIPPABLE)] == parts


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_markup_keeps_its_offsets_and_its_letters(text):
    for read in Post(text).readings():
        assert [text[slice(*read.given_span(*word.span()))] for word in re.finditer("ab", read.plain)] == [
            "ab"
        ] * text.count("ab")
    edges = [edge for _, start, end in skipped_in(text, SKIPPABLE) for edge in (start, end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
