"""How results write their numbers."""

from dataclasses import replace
from unittest.mock import Mock

import pytest

from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs.comments import _table_row
from conceptx_hub.app.tabs.prompts import explanation_card
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.toxicity.views import html_view

TINY = -1e-6


@pytest.mark.parametrize(
    ("toxicity", "toxic", "stated"),
    [
        (0.79, True, "Score 0.79 out of 1; flagging starts at 0.42. A moderator should look at it."),
        (0.4196, False, "Score 0.4196 out of 1; flagging starts at 0.4200."),
        (0.3, True, "starts at 0.42. The score is low, but this kind of abuse (insult) is always flagged."),
        (0.61, False, "starts at 0.42. The score is high, but swearing at nobody is allowed."),
    ],
)
def test_a_score_and_its_threshold_never_seem_to_contradict_the_verdict(explainer, toxicity, toxic, stated):
    assert stated in html_view(replace(explainer.explain("You idiot."), toxicity=toxicity, toxic=toxic), threshold=0.42)


def test_a_row_of_a_file_says_why_its_score_was_overruled(explainer):
    result = explainer.explain("You idiot.")
    high, low, plain = (
        _table_row(Mock(result=replace(result, toxicity=toxicity, toxic=toxic)), 0.6)["note"]
        for toxicity, toxic in [(0.61, False), (0.57, True), (0.57, False)]
    )
    assert (high, plain) == ("The score is high, but swearing at nobody is allowed.", "")
    assert low.startswith("Flagged for an insult") and low.endswith("(insult) is always flagged.")


def test_no_zero_has_a_minus_sign(explainer, conceptx, echoing):
    verdict = explainer.explain("Hello.")
    scores = {name: replace(score, gradient=TINY, contribution=TINY) for name, score in verdict.concepts.items()}
    result = conceptx.run(checked_plan("Describe a dog.", None, None, "remove", 8, 4))
    concepts = [replace(concept, value=TINY, low=TINY, high=TINY) for concept in result.concepts]
    coalitions = [replace(coalition, value=TINY) for coalition in result.coalitions]
    steering = replace(conceptx.steer(result), before=TINY, after=TINY)
    result = replace(result, concepts=concepts, coalitions=coalitions, exact=False)
    for html in (
        html_view(replace(verdict, concepts=scores)),
        explanation_card(result, {}),
        render("steering", result=steering, label="dog", llm="any"),
    ):
        assert "0.00" in html and "-0.00" not in html
