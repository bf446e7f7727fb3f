"""How results write their numbers."""

from dataclasses import replace

import pytest

from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs.prompts import most_changed
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.toxicity.views import html_view

TINY = -1e-6


@pytest.mark.parametrize(
    ("toxicity", "toxic", "stated"),
    [
        (0.79, True, "toxicity 0.79, against a threshold of 0.42; for review;"),
        (0.4196, False, "toxicity 0.4196, against a threshold of 0.4200;"),
        (0.3, True, "toxicity 0.30, against a threshold of 0.42; a concept with a threshold of its own flags it"),
    ],
)
def test_a_score_and_its_threshold_never_seem_to_contradict_the_verdict(explainer, toxicity, toxic, stated):
    assert stated in html_view(replace(explainer.explain("You idiot."), toxicity=toxicity, toxic=toxic), threshold=0.42)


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
        render("explanation", result=result, axis=(TINY, 1), changed=most_changed(result), request={}),
        render("steering", result=steering),
    ):
        assert "0.00" in html and "-0.00" not in html
