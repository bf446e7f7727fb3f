"""Clients that stall take only so much memory and so many connections, and cannot hold up a shutdown."""

import json
import select
import socket
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from threading import Thread

from conceptx_hub.service import server
from tests.service.running import KEY, THANKS, in_each_protocol, running, wait_until

PATH = "/v1/toxicity"


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def answered(connections):
    return select.select(connections, [], [], 0)[0]


def stalled(service, path, length):
    connection = service.connect()
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode())
    connection.sendall(b" " * (length - 1))
    return connection


def test_stalled_bodies_with_no_key_have_one_total_and_crowd_out_no_others(small):
    with running(small, [KEY], max_body=1000) as service:
        with ExitStack() as stack:
            connections = [stack.enter_context(stalled(service, "/batch", 1000)) for _ in range(20)]
            wait_until(lambda: len(answered(connections)) == 4)
            assert {connection.recv(12) for connection in answered(connections)} == {b"HTTP/1.1 429"}
            assert service.send_json(PATH, {"texts": [THANKS]}).status_code == 200
        wait_until(lambda: service.post("/batch", content=b" " * 1000).status_code == 400)


def test_bodies_with_a_key_have_a_total_that_finished_requests_give_back(small):
    with running(small, max_body=100) as service:
        assert {service.post(PATH, content=b" " * 100).status_code for _ in range(70)} == {400}
        with ExitStack() as stack:
            connections = [stack.enter_context(stalled(service, PATH, 100)) for _ in range(65)]
            wait_until(lambda: answered(connections))
            assert [connection.recv(12) for connection in answered(connections)] == [b"HTTP/1.1 429"]


def test_a_connection_that_sends_no_whole_headers_is_closed_but_not_one_whose_request_is_slow(gate, monkeypatch):
    monkeypatch.setattr(server, "_HEADER_SECONDS", 0.5)
    with (
        running(gate.explainer) as service,
        service.start_request(PATH, {"texts": ["hold"]}) as slow,
        service.connect() as silent,
        service.connect() as halting,
    ):
        halting.sendall(b"GET /health HTTP/1.1\r\n")
        assert is_closed(silent)
        assert is_closed(halting)
        gate.opened.set()
        assert slow.recv(12) == b"HTTP/1.1 200"


def test_past_the_limit_the_longest_idle_connection_makes_room(gate, monkeypatch):
    monkeypatch.setattr(server, "_HEADER_SECONDS", 600)
    with running(gate.explainer, max_connections=4) as service, ExitStack() as stack:
        busy = stack.enter_context(service.start_request(PATH, {"texts": ["hold"]}))
        wait_until(lambda: gate.held)
        idle = [stack.enter_context(service.connect()) for _ in range(10)]
        assert service.get("/health").status_code == 200
        assert all(map(is_closed, idle[:8]))
        assert not answered(idle[8:])
        gate.opened.set()
        assert busy.recv(12) == b"HTTP/1.1 200"


def test_requests_that_outlast_a_shutdown_get_their_protocols_error_and_no_traceback(gate, capfd, monkeypatch):
    def open_the_gate_once_answered():
        wait_until(lambda: len(answered(connections)) == 4)
        gate.opened.set()

    monkeypatch.setattr(server, "_GRACE_SECONDS", 1)
    with ExitStack() as stack:
        with running(gate.explainer) as service:
            connections = [stalled(service, PATH, 100)]
            connections += [service.start_request(*request) for request in in_each_protocol("hold").items()]
            wait_until(lambda: service.metric("conceptx_queued_requests") == 3)
            Thread(target=open_the_gate_once_answered).start()
        replies = [stack.enter_context(HTTPResponse(stack.enter_context(one))) for one in connections]
        for reply in replies:
            reply.begin()
        half_sent, ours, perspective, openai = (json.load(reply)["error"] for reply in replies)
    assert {reply.status for reply in replies} == {503}
    assert (half_sent["code"], ours["code"]) == ("shutting_down", "shutting_down")
    assert (perspective["status"], openai["type"]) == ("UNAVAILABLE", "server_error")
    assert len(capfd.readouterr().err.splitlines()) <= 1


def test_an_unread_reply_does_not_hold_up_a_shutdown(small, monkeypatch):
    monkeypatch.setattr(server, "_GRACE_SECONDS", 1)
    # Texts past the limit come back whole and unscored, so the reply outgrows the sockets' buffers at once.
    request = {"texts": ["x" * 1_000_000] * 20}
    with ExitStack() as stack, running(small, max_body=2**25) as service:
        unread = stack.enter_context(service.start_request(PATH, request))
        assert unread.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
