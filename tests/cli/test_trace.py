import json
import re
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from conceptx_hub import ConceptXError
from conceptx_hub.cli import llm_options
from conceptx_hub.cli.main import app
from conceptx_hub.data.journal import journal_for
from conceptx_hub.tracing import log_run
from conceptx_hub.tracing.checking import checker
from conceptx_hub.tracing.results import Trace
from conceptx_hub.tracing.tracer import Tracer
from tests.cli.fake_traces import fake_clauses, fake_traces
from tests.commands import run
from tests.llm.models import smol
from tests.llm.stub_api import stub_api

FACT = "The door code is 7431."
CHAT = [{"role": "system", "content": f"The café is red. {FACT}"}, {"role": "user", "content": "What is the code?"}]
REPLY = {"role": "assistant", "content": "It is 7431."}
LOGGED = [*CHAT, REPLY]
SPANISH = "El código es 7431."
WATCHED_RUN = """
import sys
from conceptx_hub.cli.main import app

read = set()
sys.addaudithook(lambda event, details: event == "open" and read.add(str(details[0])))
app(["trace", sys.argv[1], "--check-only", "--dry-run"], standalone_mode=False)
assert not {"torch", "transformers"} & set(sys.modules)
app(["trace", sys.argv[1], "--check-only", "--json"], standalone_mode=False)
assert any("config.json" in path for path in read) and not any("SmolLM" in path for path in read)
unneeded = {"conceptx_hub.tracing.tracer", "conceptx_hub.llm.llama", "sentence_transformers", "openai", "gradio"}
assert not unneeded & set(sys.modules)
"""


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

    def noted(plan):
        if plan.response in seen.kills:
            seen.kills.remove(plan.response)
            raise ConceptXError("Killed.")
        seen.replies.append(plan.response)
        return plan

    seen = SimpleNamespace(replies=[], kills=[])
    monkeypatch.setattr(llm_options, "open_llm", lambda *_, **__: None)
    monkeypatch.setattr(Tracer, "run", lambda self, plan, on_progress: fake_traces(noted(plan)))
    monkeypatch.setattr(checker, "check_claims", lambda plan, response: fake_clauses(noted(plan), response))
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


@pytest.mark.parametrize("mode", [[], ["--check-only"]])
def test_a_killed_run_ends_as_an_unbroken_one(log, faked, tmp_path, mode):
    replies = ["Parking is free.", "It is 7431.", "It is not 7431 \U0001f6aa."]
    path, files = log(lines(5) + replying(*replies)), [tmp_path / "r.html", tmp_path / "r.jsonl"]
    command = [path, *mode, "--json", "--fail-under", 0.5, "--report", files[0], "--output", files[1]]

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


@pytest.mark.parametrize(("last", "refused"), [(["Sure!", "Added."], False), (["Edited."], True), ([], True)])
def test_a_log_may_grow_during_a_run_but_not_change(log, faked, tmp_path, monkeypatch, last, refused):
    def changing(*arguments):
        log(replying("It is 7431.", *last))
        return journal_for(*arguments)

    monkeypatch.setattr(log_run, "journal_for", changing)
    with pytest.raises(ConceptXError, match="changed while it was being traced") if refused else nullcontext():
        attempt(log(replying("It is 7431.", "Sure!")), "--output", tmp_path / "r.jsonl")
    assert "Added." not in faked.replies
    assert {file.name for file in tmp_path.iterdir()} == ({"log.jsonl"} if refused else {"log.jsonl", "r.jsonl"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fail-under", "50"], "from 0 to 1"),
        (["--fail-under", "nan"], "from 0 to 1"),
        (["--evidence", "system,web"], "Unknown evidence 'web'"),
        (["--report", "r.pdf"], "ends in .html"),
        (["--output", "log.jsonl"], "is being read"),
        (["--report", "r.html"], "line 2"),
        (["--check-only", "--proof", "--words", "1"], "uses no LLM, so it does not go with --words or --proof"),
        (["--check-only", "--method", "generated", "--llm", "m"], "with --method or --llm"),
        (["--check-only", "--shortlist", "1", "--stand-in", "m"], "with --shortlist or --stand-in"),
    ],
)
def test_bad_input_is_refused_before_any_work(log, faked, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConceptXError, match=message):
        attempt(log(lines(LOGGED) + '{"messages'), *options)
    assert not faked.replies


def test_a_check_loads_no_llm_and_takes_a_chat_beyond_its_context(log):
    long_turn = {"role": "assistant", "content": "It rained. " * 3000}
    path = log(lines({"messages": [CHAT[0], long_turn, CHAT[1]], "response": f"{FACT} Parking costs $4."}))
    done = subprocess.run([sys.executable, "-c", WATCHED_RUN, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    cost, *records = done.stdout.splitlines()
    assert cost == "Checking 1 chat takes no requests to the LLM."
    right, invented = map(json.loads, records)
    assert list(right) == ["chat", *Trace.JSON_KEYS]
    assert (right["method"], right["model"], right["sources"], right["notes"]) == ("check", None, [], [])
    assert (right["finding"], invented["finding"]) == ("supported", "unsupported")
    assert [source["text"] for source in right["clauses"][0]["sources"]] == [FACT]


def test_a_check_shows_evidence_and_no_values(log, faked, tmp_path):
    path = log(lines({"messages": CHAT, "response": "Sure! It is 7431.", "documents": {"keys": FACT}}, CHAT))
    options = [path, "--check-only", "--sources-field", "documents", "--statement", "It is 7431"]
    shown = attempt(*options)[1]
    assert 'Source: "keys"' in shown and f"\u27e61: {FACT}\u27e7" in shown
    attempt(*options, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert f'<q dir="auto">{FACT}</q>' in page and "Could not be checked (1)" in page
    assert not re.search("Value|Total|Needed|nats|measured|traced[ .<]", shown + page)


def test_a_check_writes_no_reply(log, faked):
    code, _, said = attempt(log(lines(LOGGED, CHAT)), "--check-only", "--fail-under", 0.5)
    assert code == 1
    assert "Chat 2 is not checked: It has no reply to check, and --check-only writes none." in said
    assert "every chat must be checked" in said and "traced" not in said


@pytest.mark.parametrize(("first", "second"), [([], ["--check-only"]), (["--check-only"], [])])
def test_a_check_and_a_trace_do_not_resume_each_other(log, faked, tmp_path, first, second):
    command = [log(replying("It is 7431.", "Sure!")), "--report", tmp_path / "r.html"]
    faked.kills.append("Sure!")
    with pytest.raises(ConceptXError, match="Killed"):
        attempt(*command, *first)
    attempt(*command, *second)
    assert faked.replies == ["It is 7431.", "It is 7431.", "Sure!"]


@pytest.mark.parametrize("mode", [[], ["--check-only"]])
def test_another_language_is_named_and_listed_but_passes(log, faked, tmp_path, mode):
    path = log(replying("It is 7431.", f"{SPANISH} {SPANISH}", f"| Parking is free | {SPANISH} |"))
    code, _, said = attempt(path, *mode, "--fail-under", 0.2, "--report", tmp_path / "r.html")
    assert code == 0
    assert re.findall(r"Chat (\d): (\d) claims? went unchecked.*not in English", said) == [("2", "2"), ("3", "1")]
    page = (tmp_path / "r.html").read_text()
    assert all("3 claims in 2 replies went unchecked" in text for text in (said, page))
    order = re.findall(r'<(?:h2|article) id="(.*?)"', page)
    assert order == ["to-check", "chat-3", "not-english", "chat-2", "others", "chat-1"]
    assert re.findall(r"(\d) not checked</span>", page) == ["1", "2"] and "No claims" not in page


def test_a_gate_that_could_check_nothing_fails(log, faked):
    path = log(replying("Sure!", SPANISH))
    code, shown, said = attempt(path, "--check-only", "--fail-under", 0)
    assert code == 1
    assert "Failed: no claim could be checked, because the check reads only English." in said
    assert "This was not checked" in shown
    assert attempt(path, "--check-only")[0] == attempt(log(replying("Sure!")), "--fail-under", 0.5)[0] == 0


@pytest.mark.parametrize(
    ("reply", "finding", "support", "summary"),
    [
        (SPANISH, "not_checked", None, "This was not checked, because it or its sources are not in English."),
        (f"| 7431 | {SPANISH} |", "not_checked", 0.9, "Part of this was not checked"),
        (f"| Free | {SPANISH} |", "unsupported", 0.2, "Part of this was not checked"),
    ],
)
def test_what_is_not_checked_is_not_supported(log, faked, reply, finding, support, summary):
    path = log(replying(reply))
    record = json.loads(run("trace", path, "--check-only", "--json"))
    assert (record["finding"], record["support"], record["supported"]) == (finding, support, False)
    assert (record["clauses"][-1]["finding"], record["clauses"][-1]["support"]) == ("not_checked", None)
    assert summary in record["summary"]
    assert summary in " ".join(run("trace", path, "--check-only").split())


def test_a_cell_is_marked_alone_and_a_users_turn_can_conflict(log, faked, tmp_path):
    chat = [{"role": "user", "content": f"{FACT} Is it?"}]
    path = log(lines({"messages": chat, "response": "| 7431 | not 7431 | <b>Free</b> |"}))
    assert "May conflict: the user's turn (message 1)" in run("trace", path, "--check-only")
    run("trace", path, "--check-only", "--report", tmp_path / "r.html")
    marked = re.findall(r'<u class="cx-clause" data-finding="(\w+)">(.*?)</u>', (tmp_path / "r.html").read_text())
    assert marked == [("contradicted", "not 7431"), ("unsupported", "&lt;b&gt;Free&lt;/b&gt;")]
