import json

import pytest
from huggingface_hub import constants

from conceptx_hub import ConceptXError
from conceptx_hub.cli import llm_options
from conceptx_hub.prompts.tracing.logs import chat_of, read_log
from tests.commands import run
from tests.llm.models import smol
from tests.llm.stub_api import chat_reply, stub_api

FACT = "The door code is 7431."
CHAT = [{"role": "system", "content": f"The café is red. {FACT}"}, {"role": "user", "content": "What is the code?"}]
REPLY = {"role": "assistant", "content": "It is 7431."}
LOGGED = [*CHAT, REPLY]


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))

    def save(text):
        (tmp_path / "log.jsonl").write_text(text, "utf-8")
        return tmp_path / "log.jsonl"

    return save


@pytest.fixture
def local(monkeypatch):
    monkeypatch.setattr(llm_options, "open_llm", lambda *_, **__: smol())


@pytest.mark.parametrize(
    ("text", "chats"),
    [
        (json.dumps(LOGGED, indent=2), 1),
        (lines(*LOGGED), 1),
        (lines(LOGGED, LOGGED), 2),
        (lines([LOGGED, LOGGED]), 2),
        (lines([{"messages": LOGGED}] * 2), 2),
        (lines({"messages": json.dumps(CHAT), "response": REPLY["content"]}, {"messages": CHAT, "output": REPLY}), 2),
        (lines({"request": {"messages": CHAT}, "response": chat_reply(REPLY["content"])}), 1),
    ],
    ids=range(7),
)
def test_logs_of_every_shape_are_read_alike(log, text, chats):
    found = [chat_of(record) for record in read_log(log(text))]
    assert len(found) == chats
    assert all(chat in ((LOGGED, None), (CHAT, REPLY["content"])) for chat in found)


def test_a_chat_that_cannot_be_traced_keeps_its_place(log, local):
    too_long = {"messages": [{"role": "user", "content": "word " * 9000}, REPLY]}
    path = log(lines({"text": "Hi"}, too_long, {"id": "c", "messages": LOGGED, "statement": "7431"}))
    first, second, third = map(json.loads, run("trace", path, "--json").splitlines())
    assert first == {"chat": 1, "error": "There is no \"messages\" among the fields 'text'."}
    assert "do not fit" in second["error"]
    assert (third["chat"], third["id"], third["statement"]) == (3, "c", "7431")
    assert max(third["sources"], key=lambda source: source["value"])["text"] == FACT


def test_the_terminal_shows_the_marked_chat_words_and_proof(log, local):
    path = log(lines({"messages": LOGGED, "documents": {"keys": FACT}}))
    output = run("trace", path, "--sources-field", "documents", "--words", 1, "--proof", "--max-new-tokens", 4)
    for part in (
        'It draws on "keys"',
        f"\u27e61: {FACT}\u27e7",
        "Lost without it",
        "Without the top source",
        "[cut at",
    ):
        assert part in output


def test_a_dry_run_loads_no_model(log, tmp_path, monkeypatch):
    monkeypatch.delattr(llm_options, "LocalLLM")
    assert "no requests to the LLM; about" in run("trace", log(lines(LOGGED)), "--dry-run")
    (tmp_path / "config.json").write_text('{"is_encoder_decoder": true}')
    assert "up to 4 requests" in run("trace", log(lines(LOGGED)), "--dry-run", "--llm", tmp_path)


def test_a_dry_run_tells_the_cost_and_sends_nothing(log):
    with stub_api() as server:
        api = ["--llm", "m", "--api-url", server.url, "--method", "generated", "--dry-run"]
        assert "2 chats takes up to 12 requests" in run("trace", log(lines(LOGGED, LOGGED)), "--proof", *api)
        assert not server.requests


@pytest.mark.parametrize(
    ("text", "message"),
    [("[]", "holds none"), ("{", "not valid JSON"), (lines({"a": 1}, 2), "No chat could be traced")],
)
def test_a_log_with_no_chat_is_refused(log, text, message):
    with pytest.raises(ConceptXError, match=message):
        run("trace", log(text))
