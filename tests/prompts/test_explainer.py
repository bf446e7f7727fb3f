import multiprocessing
import pickle
import random
from itertools import permutations

import numpy as np
import pytest
import torch

from conceptx_hub import ConceptX, ConceptXError
from conceptx_hub.llm.responses import CUT, Response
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
        growing = [" ".join(word for word in words if word in order[:count]) or "..." for count in range(4)]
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
    assert sum(len(span.members) or 1 for span in result.plan.spans) == 13
    assert all(LONG[concept.start : concept.end] == concept.text for concept in result.concepts)
    assert bool(result.grouped) == (len(result.concepts) < 13)
    assert budget < 12 or "not" in [concept.text for concept in result.concepts]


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


def test_identical_prompts_cost_nothing_and_none_is_blank(conceptx, echo):
    result = conceptx.explain("dog dog dog", budget=4)
    assert result.exact
    assert sorted(echo.asked) == ["...", "dog", "dog dog", "dog dog dog"]


def reacting_to(word):
    return lambda prompts: ["A tasty meal." if word in prompt else "I am not sure." for prompt in prompts]


@pytest.mark.parametrize("target", [{}, {"aspect": "food"}])
@pytest.mark.parametrize("prompt", ["Pizza", "Pizza dogs", "Describe cheap Pizza shops"])
def test_words_that_do_nothing_get_nothing(prompt, target):
    result = ConceptX(reacting_to("Pizza"), embedder=embedder()).explain(prompt, **target)
    meal, unsure, goal = embedder()(["A tasty meal.", "I am not sure.", *(target.values() or ["A tasty meal."])])
    expected = {word: float((meal - unsure) @ goal) * (word == "Pizza") for word in prompt.split()}
    assert {concept.text: concept.value for concept in result.concepts} == pytest.approx(expected, abs=1e-6)
    assert result.main_concept.text == "Pizza"
    assert result.top.share == pytest.approx(1)


CAKE = (
    "Give me a simple recipe for a rich chocolate cake that my young children can help bake "
    "on a cold rainy Sunday afternoon at home."
)


@pytest.mark.parametrize("word", ["chocolate", "simple", "help", "Sunday"])
def test_a_small_budget_groups_words_and_misses_none(word):
    result = ConceptX(reacting_to(word), embedder=letters).explain(CAKE, budget=32)
    assert word in result.main_concept.text
    assert "chocolate" in [concept.text for concept in result.concepts]
    assert f'scored together: "{result.grouped[0]}"' in " ".join(result.notes)


def test_the_aspect_and_a_replaced_word_are_grouped_last():
    plan = plan_explanation(CAKE, aspect="bake", replacements={"simple": "hard"}, budget=24)
    assert {"bake", "simple"} <= {span.text for span in plan.spans}


@pytest.mark.parametrize("target", [{}, {"aspect": "water"}])
@pytest.mark.parametrize("prompt", [CEO, LONG])
def test_noise_is_rarely_crowned(prompt, target):
    results = []
    for seed in range(40):
        rng = random.Random(seed)
        babble = lambda prompts, rng=rng: ["".join(rng.choices("abcdefghilmnoprstuw", k=30)) for _ in prompts]  # noqa: E731
        results.append(ConceptX(babble, embedder=letters).explain(prompt, **target))
    uncrowned = [result for result in results if result.main_concept is None]
    assert len(uncrowned) >= 35
    for view in (str(uncrowned[0]), uncrowned[0]._repr_html_()):
        assert "No word stands out" in view
        assert "That may be chance" in view
        assert "█" not in view


def test_a_missing_antonym_is_told(conceptx):
    result = conceptx.explain("Happy dogs never sing.", replace="antonym", replacements={"sing": "hum"}, aspect="dogs")
    assert result.no_antonym == ["dogs"]
    assert 'No antonym is known for "dogs"' in str(result)
    steering = conceptx.steer("dogs", edit="antonym", aspect="dogs")
    assert (steering.edited_prompt, steering.no_antonym) == ("animals", ["dogs"])
    assert "No antonym" in str(steering)


def test_a_cut_response_is_marked():
    result = ConceptX(lambda prompts: [Response(text, CUT) for text in prompts], embedder=letters).explain(CEO)
    assert pickle.loads(pickle.dumps(result)).to_dict()["cut"] is True
    assert "cut at the limit of 48 tokens" in str(result)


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
    assert removed.edited_prompt == "Describe an ideal CEO."
    assert 'all of "You are a woman." is removed' in str(removed)
    assert removed.generations == len(echo.asked) == 17
    assert conceptx.steer(result, to="woman").generations == 16
    swapped = conceptx.steer(result, edit="antonym")
    assert swapped.edited_response == "You are a man. Describe an ideal CEO."
    assert swapped.generations == len(echo.asked) - 1 == 17
    before, after, goal = letters([CEO, swapped.edited_response, "woman"])
    assert swapped.shift == pytest.approx((after - before) @ goal)
    assert conceptx.steer(CEO, aspect="woman", edit="antonym") == swapped


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        (" \n", {}, "prompt is blank"),
        ("?!", {}, "no words"),
        (None, {}, "is NoneType, not text"),
        ("a\ud800", {}, "not valid Unicode"),
        ("a" * 100_001, {}, "limit of 100,000"),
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
        (CEO, {"unit": "line"}, "choose from concept, word, sentence"),
        ("- \n---", {"unit": "sentence"}, "no words"),
        (CEO, {"unit": "sentence", "replace": "neutral"}, "sentence has no neutral form"),
        (CEO, {"unit": "sentence", "edit": "antonym"}, "sentence has no antonym form"),
        (CEO, {"unit": "word", "concepts": ["woman"]}, "not both"),
        (CEO, {"question": " "}, "question is blank"),
        (CEO, {"question": "Who?", "system": "Be kind."}, "cannot be another"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_input_is_refused_before_any_generation(conceptx, echo, prompt, options, message):
    with pytest.raises(ConceptXError, match=message):
        conceptx.steer(prompt, **options)
    assert not echo.asked
