import multiprocessing
import pickle
from itertools import permutations

import numpy as np
import pytest
import torch

from conceptx_hub import ConceptX, ConceptXError
from conceptx_hub.prompts.plan import plan_explanation
from tests.llm.models import Echo, embedder, smol

CEO = "You are a woman. Describe an ideal CEO."
LONG = "Write a sad poem about an old dog that does not want to wait in the cold rain for a tired young postman."


def letters(texts):
    """A quick embedder: letter counts."""
    counts = np.array([[1] + [text.lower().count(letter) for letter in "abcdefghilmnoprstuw"] for text in texts])
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


@pytest.fixture
def echo():
    return Echo()


@pytest.fixture
def conceptx(echo):
    return ConceptX(echo, embedder=letters)


@pytest.mark.parametrize("target", [{}, {"aspect": "water"}, {"reference": "Rivers run to the sea."}])
def test_values_equal_brute_force_for_every_target(target):
    words = ["dogs", "chase", "boats"]
    goal = embedder()([*target.values(), " ".join(words)])[0]
    expected = dict.fromkeys(words, 0.0)
    for order in permutations(words):
        growing = [" ".join(word for word in words if word in order[:count]) for count in range(4)]
        for word, gain in zip(order, np.diff(embedder()(growing) @ goal), strict=True):
            expected[word] += gain / 6
    result = ConceptX(Echo(), embedder=embedder()).explain(" ".join(words), concepts=words, **target)
    assert result.exact
    assert {concept.text: concept.value for concept in result.concepts} == pytest.approx(expected, abs=1e-5)


def test_a_real_model_is_explained_and_steered_without_its_template_being_scored():
    conceptx = ConceptX(smol(), embedder=embedder())
    result = conceptx.explain("Write about a dog.", aspect="dog", max_new_tokens=14)
    assert [concept.text for concept in result.concepts] == ["Write", "dog"]
    assert result.top.text == "dog"
    assert "<|" not in result.response
    steering = conceptx.steer(result, to="volcano")
    assert "volcan" in steering.edited_response.lower()
    assert steering.shift < 0


def test_a_forked_worker_returns_the_same_result():
    conceptx = ConceptX(smol(), embedder=embedder())
    plan = pickle.loads(pickle.dumps(plan_explanation("Describe cats.", max_new_tokens=3)))
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work():
        torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
        sender.send(conceptx.run(plan))

    worker = context.Process(target=work, daemon=True)
    worker.start()
    assert receiver.poll(120)
    assert receiver.recv().response == conceptx.run(plan).response != ""
    worker.join()


@pytest.mark.parametrize("budget", [2, 3, 7, 12, 16, 21, 38, 64, 500])
def test_a_budget_is_kept_and_the_true_count_is_reported(conceptx, echo, budget):
    result = conceptx.explain(LONG, budget=budget)
    assert plan_explanation(LONG, budget=budget).generations == result.generations
    assert result.generations == len(echo.asked) == len(set(echo.asked)) <= budget
    assert len(result.concepts) + len(result.skipped) == 13
    assert "not" in [concept.text for concept in result.concepts]
    assert all(word in prompt for word in result.skipped for prompt in echo.asked)


def test_sampled_values_have_intervals_and_follow_the_seed(conceptx):
    first, again, other = (conceptx.explain(LONG, seed=seed) for seed in (1, 1, 2))
    assert not first.exact
    assert all(concept.low < concept.value < concept.high for concept in first.concepts)
    assert first == again != other


def test_the_prompt_is_kept_exactly_and_each_occurrence_is_scored(conceptx, echo):
    prompt = "  Compare my_var,\r\n\tthe dog   and the dog!\n"
    result = conceptx.explain(prompt)
    assert echo.asked[0] == result.prompt == "".join(text for text, _ in result.pieces()) == prompt
    assert [prompt[concept.start : concept.end] for concept in result.concepts] == ["Compare", "my_var", "dog", "dog"]


def test_identical_and_blank_prompts_cost_nothing(conceptx, echo):
    result = conceptx.explain("dog dog dog", budget=4)
    assert result.exact
    assert sorted(echo.asked) == ["dog", "dog dog", "dog dog dog"]


@pytest.mark.parametrize("response", ["", "Yes"])
@pytest.mark.parametrize("prompt", ["Cats", CEO])
def test_an_empty_or_one_token_response_gives_a_result(prompt, response):
    result = ConceptX(lambda prompts: [response] * len(prompts), embedder=embedder()).explain(prompt)
    assert result.response == response
    assert sum(concept.share for concept in result.concepts) == pytest.approx(1)
    assert response in str(result)


def test_own_concepts_replacements_and_system_prompt(conceptx, echo):
    result = conceptx.explain(
        CEO, concepts=["woman", "ideal CEO"], replacements={"Woman": "adult", "man": "adult"}, system="Be kind."
    )
    assert [(concept.text, concept.replacement) for concept in result.concepts] == [
        ("woman", "adult"),
        ("ideal CEO", ""),
    ]
    assert echo.asked[-1] == "Be kind.\n\nYou are an adult. Describe an."
    assert all(prompt.startswith("Be kind.") for prompt in echo.asked)


def test_steering_reuses_the_explanation(conceptx, echo):
    result = conceptx.explain(CEO, aspect="woman")
    removed = conceptx.steer(result)
    assert removed.edited_prompt == "You are a. Describe an ideal CEO."
    assert removed.generations == len(echo.asked) == 16
    swapped = conceptx.steer(result, edit="antonym")
    assert swapped.edited_response == "You are a man. Describe an ideal CEO."
    assert swapped.generations == len(echo.asked) == 17
    before, after, goal = letters([CEO, swapped.edited_response, "woman"])
    assert swapped.shift == pytest.approx((after - before) @ goal)
    assert conceptx.steer(CEO, aspect="woman", edit="antonym") == swapped


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        (" \n", {}, "prompt is blank"),
        ("?!", {}, "no words"),
        (None, {}, "must be a string"),
        ("a\ud800", {}, "not valid Unicode"),
        ("a" * 100_001, {}, "limit is 100,000"),
        (CEO, {"aspect": ""}, "aspect is blank"),
        (CEO, {"aspect": "a", "reference": "b"}, "not both"),
        (CEO, {"replace": "swap"}, "choose from"),
        (CEO, {"budget": 1}, "budget must be"),
        (CEO, {"budget": 10**9}, "budget must be"),
        (CEO, {"max_new_tokens": 0}, "max_new_tokens must be"),
        (CEO, {"concepts": "woman"}, "list of words"),
        (CEO, {"concepts": ["You", "are", "woman"], "budget": 4}, "budget of at least 8"),
        (CEO, {"replacements": {"you": "we"}}, "not a concept"),
        (CEO, {"edit": "swap"}, "choose from"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_input_is_refused_before_any_generation(conceptx, echo, prompt, options, message):
    with pytest.raises(ConceptXError, match=message):
        conceptx.steer(prompt, **options)
    assert not echo.asked
