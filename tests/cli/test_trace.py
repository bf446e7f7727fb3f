import json
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from conceptx_hub import ConceptXError
from conceptx_hub.cli import llm_options
from conceptx_hub.cli.main import app
from conceptx_hub.tracing.tracer import Tracer
from tests.cli.fake_traces import fake_traces
from tests.commands import run
from tests.llm.models import smol
from tests.llm.stub_api import stub_api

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


@pytest.fixture
def faked(monkeypatch):
    """Trace with no model. Return the replies that were traced; one in `faked.kills` ends the run, once."""

    def run_plan(self, plan, on_progress=None):
        if plan.response in seen.kills:
            seen.kills.remove(plan.response)
            raise ConceptXError("Killed.")
        seen.replies.append(plan.response)
        return fake_traces(plan)

    seen = SimpleNamespace(replies=[], kills=[])
    monkeypatch.setattr(llm_options, "open_llm", lambda *_, **__: None)
    monkeypatch.setattr(Tracer, "run", run_plan)
    return seen


def attempt(*arguments):
    result = CliRunner().invoke(app, ["trace", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.stdout, result.stderr


def replying(*replies):
    return lines(*({"messages": CHAT, "response": reply} for reply in replies))


def test_a_chat_that_cannot_be_traced_keeps_its_place(log, local):
    too_long = {"messages": [{"role": "user", "content": "word " * 9000}, REPLY]}
    path = log(lines({"text": "Hi"}, too_long, {"id": "c", "messages": LOGGED, "statement": "7431"}))
    first, second, third = map(json.loads, run("trace", path, "--json").splitlines())
    assert list(first) == ["chat", "error"] and "'text'" in first["error"]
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


def test_the_gate_checks_each_sentence_and_names_what_fails(log, faked):
    path = log(replying("Sure! It is 7431.", "It is 7431. Parking is free."))
    code, _, said = attempt(path, "--fail-under", 0.5)
    assert code == 1
    assert 'Chat 2: Support 0.200 is under 0.5 (unsupported): "Parking is free."' in said
    assert "Chat 1" not in said
    assert attempt(path, "--fail-under", 0.2)[0] == attempt(path)[0] == 0

    code, _, said = attempt(log(lines(LOGGED, {"id": 7, "messages": CHAT})), "--fail-under", 0)
    assert code == 1
    assert 'Chat 2 ("7") is not traced: It has no reply to check.' in said


def test_a_follow_up_without_a_source_is_said(log, faked):
    said = attempt(log(replying("Parking is free.")), "--words", 1, "--proof")[2]
    assert 'No source was found for "Parking is free.", so no words are scored and there is no proof.' in said


def test_a_killed_run_ends_as_an_unbroken_one(log, faked, tmp_path):
    replies = ["Parking is free.", "It is 7431.", "It is not 7431 \U0001f6aa."]
    path, files = log(lines(5) + replying(*replies)), [tmp_path / "r.html", tmp_path / "r.jsonl"]
    command = [path, "--json", "--fail-under", 0.5, "--report", files[0], "--output", files[1]]

    def kill_then(*more, change=lambda: None):
        faked.kills.append(replies[2])
        with pytest.raises(ConceptXError, match="Killed"):
            attempt(*command)
        with (tmp_path / "r.jsonl.resume").open("a") as journal:
            journal.write('[{"number":')
        faked.replies.clear()
        change()
        return attempt(*command, *more)[:2], [file.read_text() for file in files]

    unbroken = attempt(*command)[:2], [file.read_text() for file in files]
    assert unbroken[0] == (1, unbroken[1][1])
    assert kill_then() == unbroken
    assert faked.replies == replies[2:]
    kill_then("--evidence", "tool")
    assert faked.replies == replies
    kill_then(change=lambda: log(replying("Sure!", *replies)))
    assert faked.replies == ["Sure!", *replies]
    assert {file.name for file in tmp_path.iterdir()} == {"log.jsonl", "r.html", "r.jsonl"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fail-under", "50"], "from 0 to 1"),
        (["--fail-under", "nan"], "from 0 to 1"),
        (["--evidence", "system,web"], "Unknown evidence 'web'"),
        (["--report", "r.pdf"], "ends in .html"),
        (["--output", "log.jsonl"], "is being read"),
        (["--report", "r.html"], "line 2"),
    ],
)
def test_bad_input_is_refused_before_any_work(log, faked, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConceptXError, match=message):
        attempt(log(lines(LOGGED) + '{"messages'), *options)
    assert not faked.replies
