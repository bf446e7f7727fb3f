"""Batching, fairness and limits, shown by holding the model still, not by timing it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.running import ANALYZE, INSULT, THANKS, in_each_protocol, running, wait_until

PATH = "/v1/toxicity"
LONGEST = {"texts": ["hold " * 20_000]}
LARGE_BATCH = {"texts": [f"hold {number} {THANKS}" for number in range(1000)]}


def queued(service):
    return service.metric("conceptx_queued_requests")


def test_waiting_requests_share_a_batch_and_each_gets_its_own_answer_or_failure(gate, small, caplog):
    requests = [[f"{INSULT if number % 2 else THANKS} {number}"] * (1 + number % 3) for number in range(16)]
    with running(gate.explainer) as service, ThreadPoolExecutor(20) as pool:

        def send_while_the_model_is_busy(requests):
            gate.opened.clear()
            first = pool.submit(service.send_json, PATH, {"texts": ["hold"]})
            wait_until(lambda: queued(service) == 1)
            replies = [pool.submit(service.send_json, PATH, {"texts": texts}) for texts in requests]
            wait_until(lambda: queued(service) == len(requests) + 1)
            gate.opened.set()
            return [reply.result() for reply in (first, *replies)][1:]

        for texts, reply in zip(requests, send_while_the_model_is_busy(requests), strict=True):
            expected = (texts[0], pytest.approx(small.explain(texts[0]).toxicity, abs=1e-3))
            assert [(one["text"], one["toxicity"]) for one in reply.json()["results"]] == [expected] * len(texts)
        assert service.metric("conceptx_batch_texts_count") == 2

        replies = send_while_the_model_is_busy([[THANKS], ["explode my secret"], [INSULT]])
        assert [reply.status_code for reply in replies] == [200, 500, 200]
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text + replies[1].text


@pytest.mark.parametrize("heavy", [LONGEST, LARGE_BATCH], ids=["longest text", "large batch"])
def test_a_heavy_request_holds_up_nobody_and_stops_when_its_client_leaves(gate, heavy):
    with running(gate.explainer, workers=2) as service:
        with service.start_request(PATH, heavy):
            wait_until(lambda: len(gate.held) == min(2, len(heavy["texts"])))
            for text in (INSULT, f"{THANKS} " * 100):
                assert service.send_json(PATH, {"texts": [text]}).status_code == 200
        wait_until(lambda: queued(service) == 0)
        held = len(gate.held)
        gate.opened.set()
        assert service.metric("conceptx_requests_total", status="499") == 1
    assert len(gate.held) == held


def test_a_waiting_request_whose_client_left_is_never_scored(gate):
    with running(gate.explainer) as service, service.start_request(PATH, {"texts": ["hold"]}):
        wait_until(lambda: gate.held)
        with service.start_request(PATH, {"texts": ["abandoned"]}):
            wait_until(lambda: queued(service) == 2)
        wait_until(lambda: queued(service) == 1)
        gate.opened.set()
        service.send_json(PATH, {"texts": ["wanted"]})
    assert gate.read == ["hold", "wanted"]


def test_a_full_queue_answers_429_in_each_protocol_and_then_recovers(gate):
    with running(gate.explainer, max_queue=1) as service, service.start_request(PATH, {"texts": ["hold"]}) as first:
        wait_until(lambda: gate.held)
        replies = {path: service.send_json(path, body) for path, body in in_each_protocol(THANKS).items()}
        assert {(reply.status_code, reply.headers["retry-after"]) for reply in replies.values()} == {(429, "1")}
        error = replies[ANALYZE].json()["error"]
        assert (error["status"], error["details"][0]["reason"]) == ("RESOURCE_EXHAUSTED", "RATE_LIMIT_EXCEEDED")
        assert service.get("/health").status_code == 200
        gate.opened.set()
        assert first.recv(12) == b"HTTP/1.1 200"
        assert service.send_json(PATH, {"texts": [THANKS]}).status_code == 200


def test_large_requests_fill_only_their_own_queue(gate):
    large = {"texts": ["hold " * 590]}
    with running(gate.explainer, max_body=3000) as service:
        connections = [service.start_request(PATH, large) for _ in range(9)]
        wait_until(lambda: queued(service) == 9)
        assert service.send_json(PATH, large).status_code == 429
        assert service.send_json(PATH, {"texts": [THANKS]}).status_code == 200
        for connection in connections:
            connection.close()
        gate.opened.set()
