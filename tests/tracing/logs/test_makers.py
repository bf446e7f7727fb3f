"""Each fixture holds the same chat, as its maker's SDK wrote it. `scripts/log_fixtures/` makes them."""

import json
from copy import deepcopy
from pathlib import Path

import pytest

from conceptx_hub import ConceptXError, read_chat, read_log
from conceptx_hub.tracing.logs import read_messages
from conceptx_hub.tracing.plan import plan_trace
from scripts.log_fixtures.stub import QUESTION, REPLY, SOURCE, SYSTEM, THOUGHT

each_log = pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("fixtures").iterdir()), ids=lambda path: path.stem
)


@each_log
def test_every_makers_log_gives_the_same_chat(path):
    (record,) = read_log(path)
    untouched = deepcopy(record)
    chat = read_chat(record)
    plan = plan_trace(chat.messages, response=chat.response)
    assert plan.response == REPLY
    assert [source.text for source in plan.question] == [QUESTION]
    (source,) = [source for source in plan.sources if SOURCE in source.text]
    assert source.role in ("system", "tool") or plan.chat[source.message]["content"][source.part]["origin"]
    written = json.dumps(plan.chat)
    assert SYSTEM in written or path.stem == "ragas_turns"  # Ragas has no system message.
    assert "Finds the shop" not in written  # A tool's definition.
    assert THOUGHT not in written and REPLY not in written
    assert read_messages(chat.messages) == chat.messages
    assert record == untouched


@each_log
def test_a_pasted_log_is_read_as_its_file_is(path):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert read_chat(lines if len(lines) > 1 else lines[0]) == read_chat(next(read_log(path)))


@each_log
def test_each_tool_call_has_its_tool_message(path):
    messages = read_chat(next(read_log(path))).messages
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    assert [call["id"] for call in calls] == [one["tool_call_id"] for one in messages if one["role"] == "tool"]
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)


@each_log
def test_fields_may_be_stored_as_json_strings(path):
    (record,) = read_log(path)
    if isinstance(record, dict):
        nested = {name: json.dumps(value) for name, value in record.items() if isinstance(value, dict | list)}
        assert read_chat(record | nested)[1:] == read_chat(record)[1:]


def damaged(value, junk):
    """Yield the value with each thing in it replaced in turn."""
    yield junk
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for changed in damaged(value[key], junk):
            yield value | {key: changed} if isinstance(value, dict) else [*value[:key], changed, *value[key + 1 :]]


@each_log
def test_a_damaged_record_is_read_or_refused_with_no_traceback(path):
    (record,) = read_log(path)
    for junk in (None, [[1]]):
        for broken in damaged(record, junk):
            try:
                read_chat(broken)
            except ConceptXError as error:
                assert "\n" not in str(error)
