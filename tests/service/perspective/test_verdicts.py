import pytest

from conceptx_hub.service.perspective.verdicts import suggested_verdict
from conceptx_hub.service.refusals import RefusalError


@pytest.mark.parametrize(
    ("scores", "label", "attribute"),
    [
        ({"TOXICITY": 0, "INSULT": 1}, 0, "TOXICITY"),
        ({"TOXICITY_EXPERIMENTAL@6": "0.7"}, 0.7, "TOXICITY"),
        ({"TOXICITY": 0.5, "INSULT": 0.6, "THREAT": 0.9, "PROFANITY": 1}, 0.9, "THREAT"),
        ({"SEVERE_TOXICITY": 0.8, "SPAM": 1}, 0.8, "SEVERE_TOXICITY"),
        *(({name: label}, label, name) for name in ("TOXICITY", "SEVERE_TOXICITY") for label in (0, 1)),  # Coral's.
    ],
)
def test_a_verdict(scores, label, attribute):
    given = {name: {"summary_score": {"value": value}} for name, value in scores.items()}
    assert suggested_verdict("Text", given) == ("Text", label, f"suggestscore:{attribute}", None)


@pytest.mark.parametrize(
    "scores",
    [
        {"TOXICITY": 0.5},
        {"INSULT": 0, "SEVERE_TOXICITY": 0, "THREAT": 0.5},
        {"PROFANITY": 1, "SEXUALLY_EXPLICIT": 1, "SPAM": 7},
        {"SEVERE_TOXICITY": 0.2},
        {"APPROVED": 1},
        {"DELETED": 1},
    ],
)
def test_no_verdict(scores):
    given = {name: {"summaryScore": {"value": value}} for name, value in scores.items()}
    assert suggested_verdict("Text", given) is None


@pytest.mark.parametrize(("token", "kept"), [("x" * 256, True), ("x" * 257, False), ("", False)])
def test_the_clients_token_is_the_id_if_it_fits(token, kept):
    verdict = suggested_verdict("Text", {"TOXICITY": {"summaryScore": {"value": 1}}}, token)
    assert (verdict.label, verdict.id) == (1, token if kept else None)


def test_a_span_says_nothing_of_the_whole_comment():
    assert suggested_verdict("Text", {"TOXICITY": {"spanScores": [{"score": {"value": 0}}]}, "THREAT": None}) is None


@pytest.mark.parametrize("score", [{}, 1, {"value": 80}, {"value": float("nan")}, {"value": 1, "type": "RAW"}])
def test_a_score_that_is_no_probability_is_refused(score):
    with pytest.raises(RefusalError, match=r"attributeScores\.TOXICITY"):
        suggested_verdict("Text", {"TOXICITY": {"summaryScore": score}})
