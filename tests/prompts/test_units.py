"""Scoring every word or whole sentences, and what the views say of words, certainty and long texts."""

import random
import re

import pytest

from conceptx_hub import ConceptX
from conceptx_hub.app.tabs.prompts import explanation_card
from conceptx_hub.prompts.plan import plan_explanation
from tests.llm.models import Echo
from tests.prompts.test_explainer import LONG, letters, reacting_to

RULES = "# Rules\n1. Be brief. Never promise a refund.\n  - Ask Dr. Lee\r\n\n---\nSign off."
POLICY = " ".join(
    f"When a customer asks about order {number}, look for it in the ledger and then say what you have found there."
    for number in range(19)
)


def views(result):
    return [" ".join(view.split()) for view in (str(result), result._repr_html_(), explanation_card(result, {}))]


def test_lines_of_a_list_are_sentences_and_go_with_their_bullets():
    plan = plan_explanation(RULES, unit="sentence")
    texts = [RULES[span.start : span.end] for span in plan.spans]
    assert texts == ["Rules", "Be brief.", "Never promise a refund.", "Ask Dr. Lee", "Sign off."]
    assert plan.prompts[0] == RULES
    assert {
        "# Rules\n1. Never promise a refund.\n  - Ask Dr. Lee\r\n\n---\nSign off.",
        "# Rules\n1. Be brief.\n\n---\nSign off.",
        "  - Ask Dr. Lee\r\n\n---",
    } < set(plan.prompts)


def test_a_sentence_of_a_system_prompt_is_found_removed_and_rewritten():
    asked = []
    conceptx = ConceptX(lambda prompts: asked.extend(prompts) or reacting_to("refund")(prompts), embedder=letters)
    result = conceptx.explain(RULES, unit="sentence", question="Can I return it?")
    assert result.main_concept.text == "Never promise a refund."
    assert result.unscored == []
    assert all("Can I return it?" in text for text in asked + views(result))
    removed = conceptx.steer(result)
    assert removed.edited_prompt == RULES.replace(" Never promise a refund.", "")
    assert (removed.generations, removed.notes) == (32, [])
    assert conceptx.steer(result, to="Smile.").edited_prompt == RULES.replace("Never promise a refund.", "Smile.")


def test_a_sentence_can_have_its_own_replacement():
    conceptx = ConceptX(Echo(), embedder=letters)
    result = conceptx.explain("Be kind. Sing.", unit="sentence", replacements={"be kind.": "Be rude."}, aspect="kind")
    assert conceptx.steer(result).edited_prompt == "Be rude. Sing."
    assert conceptx.steer(result, edit="remove").edited_prompt == "Sing."


@pytest.mark.parametrize(
    ("prompt", "word", "unscored"),
    [
        ("Describe the weather sadly.", "sadly", ["sadly", "the"]),
        ("Multiply 7 by 8.", "8", ["7", "8", "by"]),
        ("Never promise a refund.", "Never", ["a"]),
    ],
)
def test_any_word_can_be_scored_and_one_that_is_not_is_named(prompt, word, unscored):
    conceptx = ConceptX(reacting_to(word), embedder=letters)
    every, content = conceptx.explain(prompt, unit="word"), conceptx.explain(prompt)
    assert (every.main_concept.text, every.unscored) == (word, [])
    assert content.to_dict()["unscored"] == unscored
    assert all("Not scored: " in view for view in views(content))
    assert not any("Not scored: " in view for view in views(every))


def test_steering_leaves_no_fragment():
    steering = ConceptX(reacting_to("refund"), embedder=letters).steer("Never promise a refund.")
    assert (steering.concept.text, steering.edited_prompt) == ("refund", "Never promise.")


def test_noise_is_not_shown_with_intervals_that_are_clear_of_zero():
    def babble(prompts):
        return ["".join(random.Random(prompt).choices("abcdefghilmnoprstuw", k=30)) for prompt in prompts]

    results = (ConceptX(babble, embedder=letters).explain(LONG, aspect="water", seed=seed) for seed in range(40))
    result = next(one for one in results if one.top.low > 0 and "the noise" in "".join(one.notes))
    for view in views(result):
        assert view.count("No word stands out") == 1
        assert not re.search(r"interval|Estimated|Exact", view)


def test_an_instruction_that_holds_the_response_back_is_not_called_noise():
    result = ConceptX(reacting_to("refund"), embedder=letters).explain(RULES, unit="sentence", aspect="not sure")
    assert result.main_concept is None
    [note] = result.notes
    assert note.endswith('but "Never promise a refund." draws it away.')


@pytest.mark.parametrize("options", [{}, {"replace": "antonym"}, {"unit": "word"}, {"unit": "sentence"}])
def test_a_long_prompt_has_short_labels_and_is_steered_without_residue(options):
    conceptx = ConceptX(Echo(), embedder=letters)
    result = conceptx.explain(POLICY, budget=32, **options)
    labels = re.findall(r'<th scope="row".*?>(.*?)</th>', explanation_card(result, {}))
    assert len(labels) == 10
    assert max(len(re.sub("<.*?>", "", label)) for label in labels) <= (100 if "replace" in options else 48)
    assert max(map(len, result.notes)) < 200
    edited = conceptx.steer(result, edit="remove").edited_prompt
    assert len(edited) < len(POLICY)
    assert all(sentence in POLICY for sentence in re.split(r"(?<=\.) ", edited))
