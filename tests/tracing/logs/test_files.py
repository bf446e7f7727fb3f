import json
import tracemalloc

import pytest

from conceptx_hub import ConceptXError, read_chat, read_log

CHAT = [{"role": "user", "content": "Code?"}]


@pytest.fixture
def log(tmp_path):
    def save(*values, name="log.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(value) + "\n" for value in values))
        return tmp_path / name

    return save


def request(name, words="Code?"):
    return {"custom_id": name, "body": {"messages": [{"role": "user", "content": words}]}}


def result(name):
    message = {"role": "assistant", "content": f"To {name}."}
    return {"id": "batch_req", "custom_id": name, "response": {"body": {"choices": [{"message": message}]}}}


def replies(records):
    return [(chat.id, chat.response) for chat in map(read_chat, records)]


def test_a_batch_is_joined_in_any_order(log):
    path = log(result("b"), request("c"), request("a"), request("b"), result("a"))
    assert replies(read_log(path)) == [("b", "To b."), ("a", "To a."), ("c", None)]


def test_a_batchs_requests_may_be_in_their_own_file(log, caplog):
    requests = log(*map(request, "abc"), name="requests.jsonl")
    assert replies(read_log(log(*map(result, "ba")), requests=requests)) == [("b", "To b."), ("a", "To a.")]
    assert "requests with no result (1)" in caplog.text
    with pytest.raises(ConceptXError, match="not a batch's input file"):
        list(read_log(requests, requests=log(result("a"))))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([result("a")], "'a' has no request"),
        ([request("a"), request("a"), result("a")], "Several lines have the custom_id 'a'"),
        ([request("a"), {"custom_id": "a", "response": None, "error": {"message": "Too late"}}], "Too late"),
        ([request("a"), {"custom_id": "a", "result": {"type": "expired"}}], "failed.*expired"),
    ],
)
def test_a_batchs_faults_are_named(log, lines, cause):
    with pytest.raises(ConceptXError, match=cause):
        replies(read_log(log(*lines)))


def test_other_steps_are_counted_and_told_once(log, caplog):
    call = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
    runs = [{"run_type": "llm", "inputs": {"messages": CHAT}, "outputs": said} for said in (call, {"output": "7431"})]
    path = log({"run_type": "chain", "inputs": {}, "child_runs": runs})
    assert replies(read_log(path)) == replies(read_log(path)) == [(None, "7431")]
    assert caplog.messages == [
        "Passed over in 'log.jsonl': steps that call no LLM (1), LLM calls that only ask for tools (1)."
    ]


def test_lines_of_bare_messages_are_one_chat(log):
    (record,) = read_log(log({"type": "human", "content": "Code?"}, {"type": "ai", "content": "7431"}))
    assert read_chat(record).messages == [*CHAT, {"role": "assistant", "content": "7431"}]


@pytest.mark.parametrize("as_array", [False, True])
def test_a_long_log_is_not_held_in_memory(log, as_array):
    lines = [request(name, "word " * 8000) for name in range(100)] + [result(name) for name in range(100)]
    path = log(lines) if as_array else log(*lines)
    list(read_log(log(CHAT, name="first.jsonl")))  # The detector of encodings loads its tables.
    tracemalloc.start()
    count = sum(1 for _ in read_log(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100 and peak < path.stat().st_size / 3


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConceptXError, match=r"Cannot read .*gone\.jsonl"):
        list(read_log(tmp_path / "gone.jsonl"))
