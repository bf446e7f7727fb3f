import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.toxicity.manifest import MULTILINGUAL, SMALL
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.service.running import INSULT, KEY, SPANISH, Client, in_each_protocol, wait_until


def test_the_command_serves_without_torch_logs_no_secret_and_finishes_its_work_when_stopped(tmp_path):
    Policy(block=["marmalade"]).save(tmp_path / "policy.json")
    command = [sys.executable, "-X", "importtime", "-m", "conceptx_hub", "api", "--port", "0", "--access-log"]
    command += ["--policy", tmp_path / "policy.json"]
    environment = os.environ | {"CONCEPTX_SERVICE_KEYS": f"other,{KEY}"}
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment)
    try:
        url = next(word for word in server.stdout.readline().split() if word.startswith("http://127.0.0.1:"))
        with Client(url) as service:
            for path, body in in_each_protocol(INSULT).items():
                assert [service.send_json(path, body, key).is_success for key in (KEY, "wrong-secret")] == [True, False]
            assert service.send_json("/v1/toxicity", {"texts": ["Marmalade!"]}).json()["results"][0]["toxic"]
            [spanish] = service.send_json("/v1/toxicity", {"texts": [SPANISH]}).json()["results"]
            assert (spanish["language"], spanish["warnings"], spanish["toxic"]) == ("es", [], False)
            service.get(f"/{INSULT}?key={KEY}", headers={"Connection": "Upgrade", "Upgrade": "websocket"})
            with service.start_request(f"/v1/toxicity?key={KEY}", {"texts": [f"{INSULT} " * 1000]}) as in_flight:
                wait_until(lambda: service.metric("conceptx_queued_requests"))
                server.send_signal(signal.SIGTERM)
                assert b'"status":"scored"}],"model": "multilingual@' in in_flight.makefile("rb").read()
        assert server.wait(60) == 0
    finally:
        server.kill()
    log = (tmp_path / "log").read_text() + server.communicate()[0]
    imported = {line.split("|")[-1].strip() for line in log.splitlines() if line.startswith("import time:")}
    assert "uvicorn" in imported
    assert not imported & {"torch", "transformers", "gradio", "scipy", "sklearn", "pandas"}
    messages = "\n".join(line for line in log.splitlines() if not line.startswith("import time:"))
    assert "/v1alpha1/comments:analyze 200" in messages
    assert "secret" not in messages
    assert "idiot" not in messages


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("feedback.csv", "must end in .jsonl"),
        ("folder.jsonl", "is a folder"),
        ("mine.jsonl/feedback.jsonl", "Cannot write feedback to .*: Not a directory"),
        ("mine.jsonl", "something other than feedback"),
    ],
)
def test_a_feedback_file_that_cannot_be_used_is_reported_before_the_model_loads(tmp_path, name, message):
    (tmp_path / "folder.jsonl").mkdir()
    (tmp_path / "mine.jsonl").write_text('{"text": "Mine", "label": 0}')
    with pytest.raises(ConceptXError, match=message):
        run("api", "--port", 0, "--model", tmp_path / "folder.jsonl", "--feedback", tmp_path / name)
    assert (tmp_path / "mine.jsonl").read_text() == '{"text": "Mine", "label": 0}'


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"CONCEPTX_SERVICE_KEYS": KEY}])
def test_acknowledged_feedback_outlives_a_kill_and_a_service_without_keys_warns(tmp_path, keys):
    path = tmp_path / "new" / "feedback.jsonl"
    command = [sys.executable, "-m", "conceptx_hub", "api", "--port", "0", "--model", "small"]
    command += ["--feedback", path, "--max-feedback", "200"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    server = subprocess.Popen(command, text=True, env=os.environ | keys, **pipes)
    try:
        with Client(next(word for word in server.stdout.readline().split() if word.startswith("http"))) as service:
            body = {"verdicts": [{"text": INSULT, "toxic": True}]}
            assert [service.send_json("/v1/feedback", body).status_code for _ in range(2)] == [200, 507]
    finally:
        server.kill()
    log = server.communicate()[1]
    assert ("teach the next model" in log, "is full" in log) == (not keys, True)
    assert load_corpus(path, "train").texts == [INSULT]


@contextmanager
def started(log, *arguments, program=("-m", "conceptx_hub")):
    command = [sys.executable, *program, "api", "--port", "0", *arguments]
    with log.open("w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server:
        try:
            yield server
        finally:
            server.kill()


def client_of(server):
    return Client(next(word for word in server.stdout.readline().split() if word.startswith("http")))


@pytest.mark.slow
def test_sighup_follows_a_link_under_load_and_keeps_the_model_if_the_next_is_broken(tmp_path, multilingual):
    link, feedback, done = tmp_path / "current", tmp_path / "feedback.jsonl", Event()
    link.symlink_to(SMALL)
    (shutil.copytree(SMALL, tmp_path / "broken") / "model.onnx").write_bytes(b"cut short")

    def ask():
        seen = set()
        while not done.is_set():
            reply = service.send_json("/v1/toxicity", {"texts": [SPANISH]}).raise_for_status().json()
            seen.add((reply["model"].partition("@")[0], reply["results"][0]["action"]))
        return seen

    def reload(target, count):
        link.unlink()
        link.symlink_to(target)
        server.send_signal(signal.SIGHUP)
        wait_until(lambda: service.metric("conceptx_reloads_total") == count)
        health = service.get("/health").json()
        return health["last_reload"], health["model"]

    with started(tmp_path / "log", "--model", link, "--feedback", feedback) as server:
        wait_until(feedback.exists)  # It is made before the model loads.
        server.send_signal(signal.SIGHUP)
        with client_of(server) as service, ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(ask) for _ in range(4)]
            try:
                wait_until(lambda: service.metric("conceptx_reloads_total", outcome="ok") == 1)
                assert reload(MULTILINGUAL, 2) == ("ok", name := f"multilingual@{multilingual.fingerprint}")
                assert reload(tmp_path / "broken", 3) == reload(tmp_path / "gone", 4) == ("failed", name)
            finally:
                done.set()
            assert set().union(*(one.result() for one in clients)) == {("small", "review"), ("multilingual", "allow")}
        server.send_signal(signal.SIGHUP)
        server.terminate()
        assert server.wait(60) == 0
    log = (tmp_path / "log").read_text()
    assert (log.count("reads only English"), "is damaged" in log, "Traceback" in log) == (2, True, False)


@pytest.mark.slow
def test_sigterm_with_a_request_that_outlasts_the_grace_period_is_quiet(tmp_path):
    hurried = "from conceptx_hub.service import server; server._GRACE_SECONDS = 1\n"
    hurried += "from conceptx_hub.cli.main import main; main()"
    with (
        started(tmp_path / "log", program=("-c", hurried)) as server,
        client_of(server) as service,
        service.connect() as stalled,
    ):
        stalled.sendall(b"POST /v1/moderations HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n{")
        service.get("/health")
        server.terminate()
        reply = stalled.makefile("rb").read()
        assert server.wait(60) == 0
    assert reply.startswith(b"HTTP/1.1 503")
    assert reply.endswith(b'"type": "server_error", "param": null, "code": "shutting_down"}}')
    assert len((tmp_path / "log").read_text().splitlines()) == 2  # The model's name, and how many were cut off.


def test_a_busy_port_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ConceptXError, match="Cannot listen"):
        run("api", "--port", taken.getsockname()[1])


def test_a_system_with_no_sighup_still_serves(monkeypatch):
    monkeypatch.delattr(signal, "SIGHUP")
    monkeypatch.setattr("conceptx_hub.service.server.tune_process", lambda server: None)
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    assert "The moderation API is at" in run("api", "--port", 0, "--model", "small")
