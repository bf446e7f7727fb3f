import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from conceptx_hub import ConceptX, ConceptXError
from conceptx_hub.llm import ChatAPI
from conceptx_hub.llm.local import CPU_MODEL
from conceptx_hub.llm.responses import CUT, FILTERED, WHOLE
from conceptx_hub.llm.store import fingerprint
from tests.llm.models import embedder, smol
from tests.llm.stub_api import chat_reply

PROMPTS = [f"prompt {number}" for number in range(10)]

pytestmark = pytest.mark.usefixtures("assets")


def test_sends_the_system_prompt_and_limit_and_keeps_order(server):
    assert ChatAPI("m", base_url=server.url)(PROMPTS * 2, system="Be brief.", max_new_tokens=7) == PROMPTS * 2
    assert len(server.requests) == len(PROMPTS)
    request = server.requests[0]
    assert request["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (request["model"], request["max_tokens"], request["temperature"]) == ("m", 7, 0)


def test_requests_overlap_up_to_the_bound_only(server):
    together, active, peaks = threading.Barrier(3, timeout=20), [], []

    def script(number, _):
        active.append(number)
        together.wait()
        time.sleep(0.05)
        peaks.append(len(active))
        active.remove(number)

    server.script = script
    ChatAPI("m", base_url=server.url, concurrency=3)(PROMPTS[:9])
    assert max(peaks) == 3


def test_a_rate_limit_halfway_is_waited_out(server):
    times = {}

    def script(number, _):
        times[number] = time.monotonic()
        return (429, {"error": {"message": "slow down"}}, {"Retry-After": "1"}) if number == 6 else None

    server.script = script
    assert ChatAPI("m", base_url=server.url, concurrency=1)(PROMPTS) == PROMPTS
    assert len(server.requests) == len(PROMPTS) + 1
    assert times[7] - times[6] >= 1


def test_a_failed_run_resumes_in_a_new_client_and_leaves_nothing_behind(server, assets):
    server.script = lambda number, _: (429, {"error": {"message": "out of quota"}}, {}) if number == 6 else None
    with pytest.raises(ConceptXError, match="HTTP 429: out of quota"):
        ChatAPI("m", base_url=server.url, concurrency=1, retries=0)(PROMPTS)
    assert len(server.requests) == 6
    assert ChatAPI("m", base_url=server.url)(PROMPTS) == PROMPTS
    assert len(server.requests) == 11
    assert not list(assets.rglob("*.jsonl"))


def test_an_interrupt_loses_no_response(server):
    def interrupt(done, _):
        if done >= 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ChatAPI("m", base_url=server.url, concurrency=2)(PROMPTS, on_progress=interrupt)
    assert ChatAPI("m", base_url=server.url)(PROMPTS) == PROMPTS
    assert len(server.requests) == len(PROMPTS)


def test_a_cache_serves_only_the_same_request(server, tmp_path):
    def ask(model="m", **options):
        ChatAPI(model, base_url=server.url, cache=tmp_path / "cache.jsonl")(["hello"], **options)
        return len(server.requests)

    assert [ask(), ask(), ask("other"), ask(system="x"), ask(max_new_tokens=3)] == [1, 1, 2, 3, 4]


def test_adapts_to_a_model_that_refuses_options(server):
    def script(_, request):
        if "max_tokens" in request:
            return 400, {"error": {"message": "Use 'max_completion_tokens' instead."}}, {}
        if "temperature" in request:
            return 400, {"error": {"message": "'temperature' does not support 0."}}, {}
        return None

    server.script = script
    assert ChatAPI("m", base_url=server.url)(PROMPTS, max_new_tokens=5) == PROMPTS
    assert server.requests[-1]["max_completion_tokens"] == 5


@pytest.mark.parametrize(
    "reply",
    [
        (200, chat_reply(None, "content_filter")),
        (200, {"choices": [{"index": 0, "finish_reason": "content_filter"}]}),
        (200, {"choices": [{"index": 0}]}),
        (200, {"choices": []}),
        (400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}}),
    ],
)
def test_a_filtered_reply_is_empty_and_is_reported(server, caplog, reply):
    server.script = lambda _, request: (*reply, {}) if "rude" in str(request) else None
    kind, filtered = ChatAPI("m", base_url=server.url)(["kind", "rude"])
    assert (kind, kind.ending, filtered, filtered.ending) == ("kind", WHOLE, "", FILTERED)
    assert "1 of 2 responses are empty; the API filtered 1" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "<think>Hm.\nParis?</think>\n\nIn Paris.",
        "The template opened the block.</think>In Paris.",
        [{"type": "text", "text": "In "}, {"type": "text", "text": "Paris."}],
        [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "In Paris."}],
    ],
)
def test_only_the_answer_is_kept(server, content):
    server.script = lambda *_: (200, chat_reply(content), {})
    assert ChatAPI("m", base_url=server.url)(["a"]) == ["In Paris."]


@pytest.mark.parametrize(
    "reply",
    [
        chat_reply("", "length"),
        chat_reply(None, "length"),
        chat_reply("<think>Let me see", "length"),
        chat_reply("<think>Done.</think>"),
        {"choices": [{"finish_reason": "stop", "message": {"content": "", "reasoning_content": "Hm."}}]},
    ],
)
def test_a_reply_that_is_all_reasoning_is_an_error_and_is_not_cached(server, tmp_path, reply):
    server.script = lambda _, request: None if request.get("reasoning_effort") == "low" else (200, reply, {})
    cache = tmp_path / "cache.jsonl"
    with pytest.raises(ConceptXError, match=r"reasoning model.*48 tokens.*--max-new-tokens.*--reasoning-effort"):
        ChatAPI("m", base_url=server.url, cache=cache)(["a"], max_new_tokens=48)
    assert not cache.exists()
    assert ChatAPI("m", base_url=server.url, cache=cache, reasoning_effort="low")(["a"]) == ["a"]
    with pytest.raises(ConceptXError, match="reasoning model"):
        ChatAPI("m", base_url=server.url, cache=cache)(["a"])


def test_a_version_1_cache_serves_its_answers_but_not_its_empty_replies(server, tmp_path):
    kept = {"a": "Kept.", "b": "", "c": "<think>Hm.</think>Kept too.", "d": "<think>Let me"}
    lines = [[fingerprint(f"{server.url}/", "m", None, 128, prompt), text] for prompt, text in kept.items()]
    cache = tmp_path / "cache.jsonl"
    cache.write_text("\n".join(map(json.dumps, [{"format": "conceptx-responses", "format_version": 1}, *lines])))
    for _ in range(2):
        assert ChatAPI("m", base_url=server.url, cache=cache)(list(kept)) == ["Kept.", "b", "Kept too.", "d"]
        assert len(server.requests) == 2


def test_a_cut_reply_is_still_marked_when_it_comes_from_the_cache(server, tmp_path):
    server.script = lambda *_: (200, chat_reply("Once upon", "length"), {})
    for _ in range(2):
        assert ChatAPI("m", base_url=server.url, cache=tmp_path / "cache.jsonl")(["a"])[0].ending == CUT
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {"object": "list"}, {}), "no chat message"),
        ((200, {"error": {"message": "upstream failed"}}, {}), "no chat message: upstream failed"),
        ((400, [{"error": {"code": 400, "message": "bad model"}}], {}), "HTTP 400: bad model[.]"),
        ((400, {"error": "bad model"}, {}), "HTTP 400: bad model[.]"),
        ((422, {"detail": [{"msg": "field required"}]}, {}), "HTTP 422: field required[.]"),
        ((200, b"{cut", {}), "no chat message"),
        ((200, b"<html>", {"Content-Type": "text/html"}), "no chat message"),
        ((401, {"error": {"message": "bad key s3cret"}}, {}), "refused the key"),
        ((404, {"error": {"message": "no model\x1b[2J\nfor s3cret"}}, {}), "HTTP 404: no model"),
    ],
)
def test_a_failure_is_one_line_without_the_key(server, reply, message):
    server.script = lambda *_: reply
    with pytest.raises(ConceptXError, match=message) as caught:
        ChatAPI("m", base_url=server.url, api_key="s3cret")(["a"])
    assert "s3cret" not in str(caught.value)
    assert str(caught.value).isprintable()


def test_other_services_keys_are_not_sent(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "HF_TOKEN"):
        monkeypatch.setenv(name, "not-for-you")
    ChatAPI("m", base_url=server.url)(["a"])
    monkeypatch.setenv("CONCEPTX_API_KEY", "mine")
    ChatAPI("m", base_url=server.url)(["a"])
    assert "not-for-you" not in "".join(map(str, server.headers))
    assert server.headers[1]["Authorization"] == "Bearer mine"


def test_a_server_that_is_down_or_misnamed_gets_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ConceptXError, match="cannot be reached"):
            ChatAPI("m", base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1", retries=0)(["a"])
    with pytest.raises(ConceptXError, match="must look like"):
        ChatAPI("m", base_url="localhost:8000")


@pytest.fixture
def transformers_serve(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", CPU_MODEL, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--dtype", "float32", "--device", "cpu"]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + 300
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < deadline, (tmp_path / "log").read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.slow
def test_a_real_server_gives_the_local_models_explanation(transformers_serve):
    remote, local = (
        ConceptX(llm, embedder=embedder()).explain("Describe a cat.", system="Be brief.", max_new_tokens=6)
        for llm in (ChatAPI(CPU_MODEL, base_url=transformers_serve, concurrency=2), smol("fp32"))
    )
    assert remote.response
    assert remote == local
