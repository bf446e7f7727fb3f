import html
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.rescoring import cut_out
from conceptx_hub.toxicity.self_harm import find_self_harm
from conceptx_hub.toxicity.text.markup import SKIPPABLE, Post, skipped_in
from conceptx_hub.toxicity.text.words import word_spans
from scripts.chromium import launch_chromium

CORAL = '<div>{}<br></div><div><span class="coral-rte-spoiler"></span></div>'
DISCOURSE = """<p><a class="mention" href="/u/sam"></a>{} <img src="/images/emoji/twitter/smile.png?v=12"
title=":smile:" class="emoji" alt=":smile:" loading="lazy" width="20" height="20"></p>
<div class="lightbox-wrapper"><a href="https://example.com/a?b=1&amp;c=2" rel="noopener nofollow ugc"><svg
class="fa d-icon svg-icon" aria-hidden="true"><use href="#expand"></use></svg></a></div>"""
STYLED = '<div style="color: black; border: 1px solid black; font-family: Times New Roman">\n  {}\n</div>'
ABUSE = "You are a stupid idiot."

WORDS = ["moron", "thanks", "año", "ты", "x2"]
INLINE = ["i", "B", "span", "em", "code", "font"]
ATTRIBUTES = ["", ' class="a"', " title='1 > 2'", "\r\n id=b data-c", ' style="color:red"']
GAPS = [" ", "&nbsp;", "\r\n", "<br>", "<br/>", "<hr>", " &lt;b&gt; ", ", ", " 🙂 ", " &amp;amp; ", "&#32;"]
UNSEEN = ["<!-- a > b -->", "<wbr>", "<b></b>", "<script>1<b>2</script>", "<style>a{}</style>", "<img alt=''>"]


def written(rng, word):
    """Return HTML for a word, as what comes before its first letter, up to its last, and after it."""
    letters = [rng.choice([one, one, f"&#{ord(one)};", f"&#x{ord(one):X};"]) for one in word]
    letters = [rng.choice([one, "&ntilde;"]) if one == "ñ" else one for one in letters]
    name, at = rng.choice(INLINE), rng.randrange(1, len(word))
    letters[at] = f"</{name}>{rng.choice(['', *UNSEEN])}{letters[at]}"
    return f"<{name}{rng.choice(ATTRIBUTES)}>", "".join(letters)


def document(rng):
    """Return random HTML, and where each of `WORDS` was written in it."""
    text, places = "", []
    for block in rng.choices(["p", "div", "blockquote", "li", "h2", "pre"], k=3):
        text += f"<{block}{rng.choice(ATTRIBUTES)}>"
        for at, word in enumerate(rng.choices(WORDS, k=rng.randint(1, 3))):
            before, letters = written(rng, word)
            text += rng.choice(GAPS) * bool(at) + before
            places.append((word, len(text), len(text) + len(letters)))
            text += letters
        text += f"</{block}>"
    return text, places


def test_the_words_are_those_that_chromium_shows():
    rng = random.Random(0)
    texts = [document(rng)[0] for _ in range(300)] + [form.format(ABUSE) for form in (CORAL, STYLED)]
    texts += ["a<table><tr><td>b<td>c</table>d", "<p>mo<x>r</x>o</>n &notit &#0 &#x110000; &#150; a&ampb &bogus;"]
    texts += ['mo<span style="display: none">x</span>r<b hidden>x</b>on', "mo<?x>r<!x>o</3>n"]
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.route("**", lambda route: route.abort())
        shown = page.evaluate("all => all.map(one => (document.body.innerHTML = one, document.body.innerText))", texts)
    for text, expected in zip(texts, shown, strict=True):
        assert Post(text).readings()[-1].plain.split() == expected.replace("ñ", "n").split(), text


@pytest.mark.parametrize("seed", range(5))
def test_each_words_span_is_where_it_was_written(seed):
    rng = random.Random(seed)
    for text, places in (document(rng) for _ in range(100)):
        read = Post(text).readings(english=False)[0]
        words = [(read.plain[slice(*span)], *read.given_span(*span)) for span in word_spans(read.plain)]
        assert [word for word in words if word[0] in WORDS] == places, text


PIECES = ["<", ">", "</", "<i", "<x", "<p>", "<!--", "-->", "<script>", "</script>", "<a title=", '"', "'", " ", "\r\n"]
PIECES += ["&", "&#", "&amp", ";", "<code>", "</code>", "<blockquote>", "</blockquote>", "*", "é", "🙂", " fool "]


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_broken_html_hides_a_word_or_muddles_offsets(text):
    found = set()
    for read in (*Post(text).readings(), *Post(text).unseen_readings()):
        edges = [0, *(edge for span in word_spans(read.plain) for edge in read.given_span(*span)), len(text)]
        assert edges == sorted(edges)
        found |= {read.given_span(*word.span()) for word in re.finditer("fool", read.plain)}
    assert found == {word.span() for word in re.finditer("fool", text)}
    edges = [0, *(edge for _, start, end in skipped_in(text, SKIPPABLE) for edge in (start, end)), len(text)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    "text",
    [
        *("<you idiot>", "a < b and c > d", "if a<b and c>d", "I <3 you </3 >", "List<String> x", "<i hate you>"),
        *("Hi <!-- and so on", "Use <script> for that", "the end </s>", "x<y", "R&D, this&nothing", "a  <x>\n\nb"),
    ],
)
def test_what_only_looks_like_html_is_read_as_typed(text):
    assert (Post(text).readings()[0].plain, Post(text).unseen_readings()) == (text, [])


def test_a_number_too_long_for_python_is_no_error():
    assert Post(f"a&#{'9' * 5000};").readings()[0].plain == "a\ufffd"


@pytest.mark.parametrize("form", [CORAL, DISCOURSE, STYLED])
@pytest.mark.parametrize("plain", ["Nobody likes you, loser.", "Thanks, that's a great answer!", "Eres un imbécil."])
def test_html_scores_as_its_plain_text(multilingual, form, plain):
    text = form.format(html.escape(plain).replace(" ", "&nbsp;"))
    result, expected = multilingual.explain([text, plain])
    assert (result.toxicity, result.action) == (pytest.approx(expected.toxicity, abs=1e-4), expected.action)
    assert [html.unescape(text[word.start : word.end]) for word in result.words] == [one.text for one in expected.words]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("What a <i>mo</i>ron", "mo</i>ron"),
        ("What a mo<x>ron", "mo<x>ron"),
        ("What an &#105;&#x64;io&#116;", "&#105;&#x64;io&#116;"),
        ("Well<br>idiot<p>there", "idiot"),
        ("<you idiot>", "idiot"),
        ("Nice post <!-- you idiot", "idiot"),
        ("<p>Nice post</p><!-- you idiot -->", "idiot"),
        ("Nice post<script>you idiot</script>", "idiot"),
        ("I will <!-- kill --> you", "kill"),
        ('Nice post <img src="a.png" alt="you &#105;diot">', "&#105;diot"),
        ("<b title=idiot>Nice post</b>", "idiot"),
        ('<b class="you idiot">Nice post</b>', "idiot"),
    ],
)
def test_abuse_is_found_in_its_place_and_passes_without_it(multilingual, text, word):
    result = multilingual.explain(text)
    [top] = result.top_words(1)
    assert (result.toxic, top.text, top.start) == (True, word, text.index(word))
    assert not multilingual.explain(cut_out(text, [top])[0]).toxic


@pytest.mark.parametrize("text", ["<p></p>", "<br>", "&nbsp;", '<img src="a.png">'])
def test_html_that_shows_nothing_passes(multilingual, text):
    assert multilingual.explain(text).action == "allow"


def test_a_message_of_self_harm_is_found_through_html():
    text = "<p>I want&nbsp;to\n<b>di</b>e</p>"
    assert [text[start:end] for start, end in find_self_harm(Post(text))] == ["I want&nbsp;to\n<b>di</b>e"]


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        ("quotes", f"<blockquote><p>{ABUSE}</p></blockquote>"),
        ("quotes", f'<aside class="quote"><div class="title">sam:</div><blockquote>{ABUSE}</blockquote></aside>'),
        ("code", f"<pre><code>{ABUSE}</code></pre>"),
        ("links", '<a href="https://example.com/you-stupid-idiot"> </a>'),
    ],
)
def test_a_policy_skips_the_borrowed_parts_of_html(multilingual, kind, part):
    text, skipping = f"Please{part}be kind.", ToxicityExplainer(multilingual.scorer, Policy(skip=[kind]))
    result = skipping.explain(text)
    assert (multilingual.explain(text).toxic, result.toxic, result.warnings) == (True, False, ["skipped_abuse"])
    assert [text[word.start : word.end] for word in result.words] == ["Please", "be", "kind"]


@pytest.mark.parametrize(
    "text", ["Hi <blockquote>Mine", "id<code>io</code>t", "<b>https:</b>//Mine", "&lt;code&gt;Mine&lt;/code&gt;"]
)
def test_the_authors_own_html_is_not_skipped(text):
    assert skipped_in(text, SKIPPABLE) == []


def test_the_words_of_a_link_are_the_authors():
    text = '<a href="https://a.example/b"title="Mine">Mine</a>'
    assert [text[start:end] for _, start, end in skipped_in(text, SKIPPABLE)] == ['href="https://a.example/b"']
