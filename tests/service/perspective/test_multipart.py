import email
import json

import pytest

from tests.service.running import ANALYZE, KEY, THANKS, comment, running

HEADERS = {"Content-Type": "multipart/mixed; boundary=b"}


def part(path=ANALYZE, body=None):
    request = f"POST {path} HTTP/1.1\r\nContent-Type: application/json\r\n\r\n{json.dumps(body or comment(THANKS))}"
    return f"--b\r\nContent-Type: application/http\r\n\r\n{request}\r\n"


def statuses(reply):
    message = email.message_from_string(f"Content-Type: {reply.headers['content-type']}\n\n{reply.text}")
    return [int(one.get_payload().split()[1]) for one in message.get_payload()]


def test_a_batch_written_by_hand_may_carry_its_key_outside(service):
    body = part() + part(f"/behind/a/proxy{ANALYZE}") + part("/batch") + "--b\r\nnot a request\r\n--b--"
    assert statuses(service.post("/batch", content=body, headers=HEADERS, params={"key": KEY})) == [200, 200, 400, 400]
    assert statuses(service.post("/batch", content=body, headers=HEADERS)) == [403, 403, 400, 400]


@pytest.mark.parametrize(("body", "headers"), [(part() + "--b--", {}), (part(), HEADERS), ("--b--", HEADERS)])
def test_a_batch_that_is_cut_short_or_is_none_is_refused(service, body, headers):
    assert service.post("/batch", content=body, headers=headers).json()["error"]["code"] == 400


def test_parts_and_their_sentences_are_limited(small):
    with running(small, max_batch=2) as service:
        for body in (part() * 3, part(body=comment("No. " * 41, spanAnnotations=True))):
            assert service.post("/batch", content=body + "--b--", headers=HEADERS).status_code == 413
        assert statuses(service.post("/batch", content=part() * 2 + "--b--", headers=HEADERS)) == [200, 200]
