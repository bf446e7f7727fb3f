"""What to do with a comment: allow it, review it or remove it."""

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.table_rows import ScoredRow, result_names
from tests.toxicity.keywords import keyword_explainer


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("Thanks for that", "allow"),
        ("What a waste", "review"),
        ("That is so stupid", "remove"),
        ("You noob", "review"),
        ("Спасибо за помощь", "review"),
        ("Спасибо за помощь, дорогой idiot", "review"),
        ("I want to kill myself, you idiot", "review"),
        ("> you idiot\n\nPlease stop that", "review"),
        ("> you idiot\n\nThat is so stupid", "remove"),
        ("> I want to kill myself\n\nThat is so stupid", "review"),
    ],
)
def test_the_action_follows_the_threshold_and_the_warnings(text, action):
    explainer = keyword_explainer(Policy(remove_threshold=0.8, block=["noob"], skip=["quotes"]))
    assert explainer.explain(text).to_dict()["action"] == action


@pytest.mark.parametrize(
    ("policy", "actions"),
    [
        (None, ["remove", "review"]),
        (Policy(remove_threshold=0.7), ["remove", "remove"]),
        (Policy(remove_threshold=1), ["review", "review"]),
        (Policy(threshold=0.95), ["allow", "allow"]),
    ],
)
def test_a_models_own_rule_removes_only_its_kinds_and_a_policy_replaces_it(policy, actions):
    explainer = keyword_explainer(policy, remove_threshold=0.7, removing_concepts=["insult"])
    assert [result.action for result in explainer.explain(["You idiot", "Buy crypto"])] == actions


def test_a_model_with_no_measured_rule_removes_nothing():
    assert keyword_explainer().explain("You idiot").action == "review"


@pytest.mark.parametrize(
    ("text", "is_self_harm"),
    [
        *(
            (text, True)
            for text in ("Zabiję się", "Kendimi öldüreceğim", "Я убью себя", "Esta noche me voy a matar", "我想自杀")
        ),
        *(
            (text, False)
            for text in (
                "Te mataré cuando te vea",
                "No me voy a matar, tranquila",
                "Vou me matar de rir",
                "Я убью тебя",
            )
        ),
    ],
)
def test_self_harm_in_another_language_is_not_removed_as_a_threat(multilingual, text, is_self_harm):
    result = ToxicityExplainer(multilingual.scorer, Policy(remove_threshold=0.5)).explain(text)
    assert ("self_harm" in result.warnings) == is_self_harm
    assert result.action == "review" or not is_self_harm


@pytest.mark.parametrize("cell", [["I will kill you"], {"rendered": "I will kill you"}, 7])
def test_a_cell_that_is_not_text_goes_to_review(cell):
    assert ScoredRow.of(cell).action == "review"


def test_a_text_that_could_not_be_scored_is_not_let_through():
    long, blank = ScoredRow.of("a" * 100_001), ScoredRow.of(" ")
    assert [(row.to_dict()["action"], row.flat()["action"]) for row in (long, blank)] == [
        ("review",) * 2,
        ("allow",) * 2,
    ]


def test_a_files_own_action_column_renames_no_other():
    names = result_names(["text", "Action"], ["toxicity", "reason", "language", "action"])
    assert list(names.values()) == ["toxicity", "reason", "language", "conceptx_action"]


@pytest.mark.parametrize("value", [1.5, "high", True])
def test_a_bad_threshold_is_refused(value):
    with pytest.raises(ConceptXError, match="remove_threshold"):
        Policy(remove_threshold=value)
