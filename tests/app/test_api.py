import json
import random
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
from gradio_client.exceptions import AppError

from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_plan, checked_texts, checked_trace
from conceptx_hub.errors import ConceptXError
from tests.app.calls import curl, node

TEXTS = ["You are an idiot.", "🙂 Thanks, café </s> ${x}"]
ASK = {"prompt": "Describe a dog.", "aspect": "dog", "max_new_tokens": 4}
CHAT = [
    {"role": "system", "content": [{"type": "text", "text": "The sofa is blue. The door code is 7431."}]},
    {"role": "user", "content": "What is the door code?"},
]
TRACE = {"messages": CHAT, "response": "The code is 7431.", "statement": "7431"}


def rounded(content):
    return json.loads(json.dumps(content), parse_float=lambda number: pytest.approx(float(number), abs=2e-3))


def answers(explainer, texts):
    return [result.to_dict() | {"model": explainer.decided_by["model"]} for result in explainer.explain(texts)]


@pytest.fixture(scope="module")
def expected(explainer, conceptx):
    explanation = conceptx.explain(**ASK)
    return {
        "toxicity": answers(explainer, TEXTS),
        "explain": explanation.to_dict(),
        "steer": conceptx.steer(explanation, to="cat").to_dict(),
        "trace": conceptx.trace(**TRACE).to_dict(),
    }


ARGUMENTS = {"toxicity": {"texts": TEXTS}, "explain": ASK, "steer": ASK | {"to": "cat"}, "trace": TRACE}


@pytest.mark.parametrize("route", ARGUMENTS)
def test_python_and_curl_get_the_librarys_answer(client, url, expected, route):
    assert client.predict(**ARGUMENTS[route], api_name=f"/{route}") == rounded(expected[route])
    assert curl(url, f"v2/{route}", ARGUMENTS[route]) == rounded(expected[route])


def test_javascript_gets_the_librarys_answer_and_the_words_of_a_refusal(url, expected):
    output = node(f"""
        import {{ Client }} from "@gradio/client";
        const client = await Client.connect("{url}"), replies = {{}};
        for (const [route, given] of Object.entries({json.dumps(ARGUMENTS)}))
            replies[route] = (await client.predict("/" + route, given)).data[0];
        replies.refusal = await client.predict("/toxicity", {{ texts: [" "] }}).catch((error) => error.message);
        console.log(JSON.stringify(replies));
        client.close();
    """)
    assert json.loads(output.splitlines()[-1]) == rounded(expected) | {"refusal": "The text is blank."}


def assert_fits(value, schema):
    kinds = {"string": str, "number": float, "integer": int, "boolean": bool, "array": list, "object": dict}
    named = [option["type"] for option in schema.get("oneOf", [schema])]
    assert type(value) in [(kinds | {"null": type(None)})[name] for name in named]
    if isinstance(value, list):
        for item in value:
            assert_fits(item, schema["items"])
    elif isinstance(value, dict):
        assert value.keys() == schema.get("properties", value).keys()
        for key, item in value.items():
            assert_fits(item, schema.get("additionalProperties") or schema["properties"][key])


def test_the_published_schemas_describe_the_replies(client, url, expected, echoing):
    routes = httpx.get(f"{url}/gradio_api/info").json()["named_endpoints"]
    assert list(routes) == ["/toxicity", "/explain", "/steer", "/trace"]
    replies = expected | {"explain": client.predict(**ASK, evidence=True, api_name="/explain")}
    for name, route in routes.items():
        assert route["description"] and all(parameter["type"] for parameter in route["parameters"])
        assert_fits(replies[name[1:]], route["returns"][0]["type"])


def test_a_list_of_arguments_may_stop_early(url, echoing):
    assert curl(url, "explain", {"data": ["Describe a dog.", ""]})["response"] == "Describe a dog."
    assert curl(url, "toxicity", {"data": [[]]}) == []


def test_the_unit_and_the_question_come_after_the_other_arguments(url, echoing):
    shared = ["Be kind. Be brief.", None, None, "remove", 8, 8, 0]
    explained = curl(url, "explain", {"data": [*shared, False, "sentence", "Why?"]})
    assert [concept["text"] for concept in explained["concepts"]] == ["Be kind.", "Be brief."]
    steered = curl(url, "steer", {"data": [*shared, None, "Sing.", "sentence", "Why?"]})
    assert (steered["edited_prompt"], steered["edited_response"]) == ("Sing. Be brief.", "Why?")


BAD_TEXTS = [
    ("one string", "must be a list"),
    (None, "must be a list"),
    (["fine", " \n"], "Text 2 is blank"),
    ([7], "int, not text"),
    ([["inner"]], "list, not text"),
    ([{"text": "x"}], "dict, not text"),
    (["x" * 20_001], "limit of 20,000"),
    (["x"] * 257, "limit of 256"),
    (["x"] * 100_000, "limit of 256"),
    (["x" * 20_000] * 26, "limit of 500,000"),
    (["x" * 9 * 2**20], "limit of 8 MB"),
]
BAD_OPTIONS = [
    ({"prompt": "  "}, "prompt is blank"),
    ({"prompt": ["a"]}, "list, not text"),
    ({"prompt": "?!"}, "no words"),
    ({"prompt": "x" * 2_001}, "limit of 2,000"),
    ({"aspect": "x" * 2_001}, "limit of 2,000"),
    ({"aspect": 0}, "int, not text"),
    ({"reference": "also"}, "not both"),
    ({"replace": {}}, "choose from remove"),
    ({"budget": 129}, "from 2 to 128"),
    ({"budget": "8"}, "whole number"),
    ({"max_new_tokens": True}, "whole number"),
    ({"max_new_tokens": 2.5}, "whole number"),
    ({"seed": -1}, "whole number"),
    ({"unit": ["word"]}, "choose from concept"),
    ({"question": "x" * 2_001}, "limit of 2,000"),
]

BAD_TRACES = [
    ({"messages": "Hello"}, "must be a list"),
    ({"messages": [{"content": "Hello"}]}, 'with a "role"'),
    ({"messages": CHAT * 101}, "202 messages, over the limit of 200"),
    ({"messages": [{"role": "user", "content": "x" * 20_001}]}, "limit of 20,000"),
    ({"messages": [*CHAT, {"role": "assistant", "content": "x" * 2_001}], "response": None, "statement": ""}, "2,000"),
    ({"response": "x" * 2_001}, "limit of 2,000"),
    ({"response": 7}, "int, not text"),
    ({"statement": "absent"}, "not in the response"),
    ({"max_new_tokens": 129}, "from 1 to 128"),
]


def test_bad_input_is_refused_in_words_and_never_logged(client, no_model_runs, capfd):
    cases = [("toxicity", {"texts": texts}, words) for texts, words in BAD_TEXTS]
    cases += [(route, ASK | options, words) for route in ("explain", "steer") for options, words in BAD_OPTIONS]
    cases += [("trace", TRACE | options, words) for options, words in BAD_TRACES]
    cases += [
        ("explain", ASK | {"evidence": "yes"}, "true or false"),
        ("steer", ASK | {"edit": "shout"}, "choose from remove"),
        ("steer", ASK | {"to": "x" * 2_001}, "limit of 2,000"),
        ("steer", ASK | {"to": "cat", "edit": "remove"}, "not both"),
    ]
    for route, arguments, words in cases:
        with pytest.raises(ValueError, match=words):
            client.predict(**arguments, api_name=f"/{route}")
    assert capfd.readouterr() == ("", "")


def test_input_at_the_limits_is_accepted():
    for texts in (["x"] * 256, ["x" * 20_000] * 25):
        assert checked_texts(texts) == texts
    plan = checked_plan("word " * 400, None, None, "remove", limits.MAX_BUDGET, 128.0)
    assert plan.generations <= limits.MAX_BUDGET and plan.max_new_tokens == 128


def test_a_trace_is_limited_by_the_tokens_it_would_read():
    chat = [{"role": "user", "content": "The museum opens at ten and closes at six on weekdays. " * 360}]
    assert checked_trace(chat, "It opens at ten and closes at six on weekdays. " * 12, each_sentence=True)
    with pytest.raises(ConceptXError, match="tokens, over the limit of 100,000"):
        checked_trace(chat, "It is open. " * 160, each_sentence=True)


def test_any_json_is_planned_or_refused():
    values = [None, True, 0, -1, 8, 1e308, float("nan"), 10**400, "", "remove", "a dog", "\ud800", [], ["a"], {}]
    good, chance, planned = ["a dog", None, None, "remove", 8, 8, 0], random.Random(0), 0
    for _ in range(500):
        try:
            planned += bool(checked_plan(*[chance.choice(values) if chance.random() < 0.2 else one for one in good]))
        except ConceptXError as error:
            assert len(str(error)) < 200
    assert 0 < planned < 500


def test_16_clients_get_their_own_answers_while_a_prompt_is_running(client, url, explainer, held):
    slow = client.submit("Describe a dog.", api_name="/explain")
    assert held.started.wait(60)
    batches = [
        [f"Comment {number}, you {word}." for word in ("fool", "dear")[: 1 + number % 2]] for number in range(16)
    ]
    with ThreadPoolExecutor(16) as clients:
        replies = list(clients.map(lambda texts: curl(url, "toxicity", {"data": [texts]}), batches))
    assert not slow.done()
    assert replies == rounded([answers(explainer, texts) for texts in batches])
    held.released.set()
    assert slow.result(60)["response"] == "Describe a dog."


def test_a_full_queue_says_so_and_holds_up_nothing_else(client, engine, held):
    prompts = [f"Describe dog{number}." for number in range(engine.prompt_queue.capacity + 1)]
    jobs = [client.submit(prompt, api_name="/explain").future for prompt in prompts]
    refused = next(as_completed(jobs, 60))
    with pytest.raises(AppError, match="queue for prompts and traces is full"):
        refused.result()
    with pytest.raises(AppError, match="prompt is blank"):
        client.predict("", api_name="/explain")
    assert client.predict(["Hello."], api_name="/toxicity")[0]["text"] == "Hello."
    held.released.set()
    for prompt, job in zip(prompts, jobs, strict=True):
        assert job is refused or job.result(60)["response"] == prompt
