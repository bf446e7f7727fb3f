"""Whatever the OpenAPI document suggests, valid or not, gets a reply that the document describes, and never a 500."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.service.running import ANALYZE, comment, running

QUICK = settings(
    max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
OPERATIONS = [
    *(("POST", path) for path in ("/v1/toxicity", ANALYZE, "/v1alpha1/comments:suggestscore", "/v1/moderations")),
    pytest.param("POST", "/v1/feedback", marks=pytest.mark.slow),
    ("GET", "/$discovery/rest"),
]
ANY_TEXT = st.text(st.characters() | st.characters(categories=["Cs"]) | st.sampled_from(" .\n\0\u200b\u0301"))


@pytest.fixture(scope="module")
def service(small, tmp_path_factory):
    with running(small, feedback=tmp_path_factory.mktemp("schema") / "feedback.jsonl") as client:
        yield client


@pytest.fixture(scope="module")
def schema(service):
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json").json())
    schema.validate()
    return schema


def check(case, service):
    reply = case.call_and_validate(base_url=service.url, checks=CHECKS, proxies={"http": ""})
    assert reply.status_code < 500


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_generated_requests(schema, service, method, path, mode):
    @QUICK
    @given(schema[path][method].as_strategy(generation_mode=mode))
    def send(case):
        check(case, service)

    send()


@QUICK
@given(ANY_TEXT, st.booleans())
def test_any_text_in_a_well_formed_request(schema, service, text, spans):
    """Generated requests seldom name a real attribute, and never hold half an emoji."""
    bodies = {
        "/v1/toxicity": {"texts": [text]},
        ANALYZE: comment(text, "TOXICITY", "SEVERE_TOXICITY", spanAnnotations=spans, clientToken=text),
        "/v1/moderations": {"input": [{"type": "text", "text": text}], "model": text},
    }
    for path, body in bodies.items():
        reply = service.send_json(path, body)
        assert reply.status_code == 200 or (path, reply.status_code) == (ANALYZE, 400)
    for path, body in bodies.items():
        assert service.send_json(path, body | {text: 1, "requestedAttributes": {text: {}}}).status_code < 500


@QUICK
@given(st.data())
def test_a_damaged_batch(service, data):
    request = f"POST {ANALYZE}?key=k HTTP/1.1\nHost: x\n\n{json.dumps(comment('Fine.'))}"
    whole = f"--b\nContent-Type: application/http\nContent-ID: <a + 1>\n\n{request}\n--b--".encode()
    start = data.draw(st.integers(0, len(whole)))
    body = whole[:start] + data.draw(st.binary(max_size=8)) + whole[start + data.draw(st.integers(0, 8)) :]
    reply = service.post("/batch", content=body, headers={"Content-Type": "multipart/mixed; boundary=b"})
    assert reply.status_code in (200, 400)
