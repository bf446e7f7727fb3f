"""An explanation says the same plain things on the page, in a terminal and in a notebook."""

import re
from dataclasses import replace
from html import unescape

import pytest

from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs.prompts import FIRST, explanation_card
from conceptx_hub.app.tabs.recorded import recorded
from conceptx_hub.prompts.results import Explanation


def views(result):
    pages = (unescape(re.sub("<.*?>", "", html)) for html in (result._repr_html_(), explanation_card(result, {})))
    return [" ".join(view.split()) for view in (str(result), *pages)]


def with_values(*values):
    [result] = recorded(Explanation, checked_plan(**FIRST))[1]
    pairs = zip(result.concepts, values, strict=True)
    return replace(result, concepts=[replace(one, value=value, low=value, high=value) for one, value in pairs])


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ((-0.1, 0.3, 0.1), 'toward the aspect "joy". Its effect is clear, and ahead of every other word\'s.'),
        ((-0.1, 0.3, 0.29), 'Its effect is clear, but "day" may matter as much.'),
        ((0.0, 0.01, 0.0), "has the highest value. That may be chance"),
    ],
)
def test_a_sentence_names_the_top_word_and_how_sure_that_is(values, said):
    for view in views(with_values(*values)):
        assert said in view and re.search('"happy" (does most|has the highest)', view)


def test_a_negative_bar_needs_no_colour():
    rows = {line.split()[0]: line for line in str(with_values(-0.1, 0.3, 0.1)).splitlines() if "│" in line}
    assert rows["Describe"].endswith(" ░░░░│") and rows["day"].endswith(" │████")
    assert len({row.index("│") for row in rows.values()}) == 1


def test_a_repeated_word_has_its_place_and_a_short_prompt_its_doubt(conceptx, echoing):
    for view in views(conceptx.explain("a dog a", unit="word", aspect="dog")):
        assert "a (1 of 2)" in view and "a (2 of 2)" in view
    for view in views(conceptx.explain("Describe a dog.")):
        assert '"dog" does most to shape the response. With so few words, that may be chance.' in view


def test_any_word_whose_interval_reaches_the_tops_is_named():
    result = with_values(0.05, 0.3, 0.1)
    unsure = replace(result.concepts[0], low=-0.2, high=0.31)
    for view in views(replace(result, concepts=[unsure, *result.concepts[1:]])):
        assert 'but "Describe" may matter as much' in view
