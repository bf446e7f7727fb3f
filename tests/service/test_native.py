import json

import pytest

from tests.service.running import INSULT, SPANISH, THANKS

PATH = "/v1/toxicity"


def rounded(content):
    return json.loads(json.dumps(content), parse_float=lambda number: pytest.approx(float(number), abs=2e-3))


def test_results_are_the_librarys(service, small):
    texts = [INSULT, "🙂 Thanks, café </s> ${x}", SPANISH, f"{THANKS} " * 200 + INSULT]
    results = service.send_json(PATH, {"texts": texts}).json()["results"]
    assert results == rounded([result.to_dict() | {"status": "scored"} for result in small.explain(texts)])
    assert (results[2]["warnings"], results[2]["action"]) == (["language"], "review")


def test_a_text_that_cannot_be_scored_gets_a_status_and_spares_the_rest(service):
    texts = [" ", INSULT, None, "cut \ud83d", "x" * 100_001, THANKS]
    results = service.send_json(PATH, {"texts": texts}).json()["results"]
    assert [result["text"] for result in results] == texts
    assert [result["toxic"] for result in results] == [None, True, None, None, None, False]
    assert [result["status"].removeprefix("not scored: the text ") for result in results] == [
        *("is blank", "scored", "is blank", "is not valid Unicode"),
        *("has 100,001 characters, over the limit of 100,000", "scored"),
    ]
    assert list(results[0]) == list(results[1])


def test_no_texts_give_no_results(service, small):
    expected = {"results": [], "model": f"small@{small.fingerprint}", "policy": None}
    assert service.send_json(PATH, {"texts": []}).json() == expected


def test_the_schema_lists_the_actions(service):
    schemas = service.get("/openapi.json").json()["components"]["schemas"]
    assert "action" in schemas["TextResult"]["required"]
    named = schemas["TextResult"]["properties"]["action"]["$ref"].rpartition("/")[2]
    assert schemas[named]["enum"] == ["allow", "review", "remove"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"texts": "my secret"}', "Invalid value at 'texts': Input should be a valid list."),
        (b'{"texts": ["a", {"b": "my secret"}]}', "Invalid value at 'texts.1': Input should be a valid string."),
        (b'{"texts": [], "threshold": 0.5}', "Invalid value at 'threshold': Extra inputs are not permitted."),
        (b'{"texts": [], "my secret": 1}', "Invalid value at '(not shown)': Extra inputs are not permitted."),
        (b'["my secret"]', "The body must be a JSON object."),
        (b'{"texts": ["my secret', "The body is not valid JSON, at line 1, column 12."),
        pytest.param(b"[" * 100_000, "The body is nested too deeply, or holds too long a number.", id="deep"),
        (b'{"texts": ["caf\xe9"]}', "The body is not UTF-8."),
    ],
)
def test_a_malformed_body_is_refused_without_being_quoted(service, body, message):
    reply = service.post(PATH, content=body, headers={"Authorization": "Bearer second-secret"})
    assert (reply.status_code, reply.json()) == (400, {"error": {"code": "invalid_request", "message": message}})
