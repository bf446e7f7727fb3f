import pytest

from conceptx_hub.tracing.logs import read_messages


def text(words, **more):
    return {"type": "text", "text": words, **more}


def said(role, *parts):
    return {"role": role, "content": list(parts)}


def use(name):
    return {"type": "tool_use", "id": name, "name": "search", "input": {}}


def found(name, content):
    return {"type": "tool_result", "tool_use_id": name, "content": content}


@pytest.mark.parametrize(
    "messages",
    [
        [said("user", text("Hi"), {"type": "image_url", "image_url": {"url": "a.png"}}, {"type": "new", "x": 1})],
        [{"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}, {"role": "tool"}],
        [{"role": "tool", "content": {"a": 1}}, {"role": "wizard", "content": ["Hi"]}, 7],
        [said("user", text("Hi")), text("No role"), {"type": "message", "content": "No role"}],
        [{"type": "new"}],
        "Hi",
    ],
)
def test_openais_messages_and_unknown_ones_are_kept(messages):
    assert read_messages(messages) == messages


def test_results_of_parallel_calls_each_get_a_tool_message():
    chat = read_messages([said("assistant", use("a"), use("b")), said("user", found("a", "A"), found("b", "B"))])
    assert [(one["tool_call_id"], one["content"]) for one in chat[1:]] == [("a", "A"), ("b", "B")]


def test_a_result_beside_the_users_words_stays_in_its_message():
    chat = read_messages([said("assistant", use("a")), said("user", found("a", "A"), text("Well?"))])
    assert chat == [{"role": "assistant", "content": ""}, said("user", text("A", origin="tool"), text("Well?"))]


def test_an_earlier_ui_message_keeps_its_position():
    tool = {"type": "tool-invocation", "toolInvocation": {"toolCallId": "a", "toolName": "f", "result": "A"}}
    chat = read_messages([{"role": "assistant", "parts": [tool, text("So.")]}, {"role": "user", "parts": [text("Hm")]}])
    assert chat == [said("assistant", text("A", origin="tool"), text("So.")), {"role": "user", "content": "Hm"}]


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (said("user", {"type": "document", "source": {"type": "base64", "data": "JVBE"}}), "document"),
        (said("user", found("a", [{"type": "image", "source": {}}])), "image"),
        ({"role": "user", "content": "", "images": ["iVBO"]}, "image"),
        ({"type": "file_search_call", "id": "a", "results": None}, "file_search_call"),
        ({"type": "web_search_call", "id": "a"}, "web_search_call"),
    ],
)
def test_what_cannot_be_read_stays_as_a_part_with_no_text(message, kind):
    (part,) = read_messages([message])[-1]["content"]
    assert part["type"] == kind and "text" not in part


def test_a_tools_records_are_not_mistaken_for_parts():
    records = [{"type": "helmet", "days": 45}]
    result = {"type": "tool-result", "toolCallId": "a", "output": {"type": "json", "value": records}}
    assert read_messages([said("tool", result)])[0]["content"] == '[{"type": "helmet", "days": 45}]'


def test_a_sentence_that_citations_cut_is_whole():
    reply = said("assistant", text("You have "), text("45 days", citations=[{"cited_text": "45"}]), text("."))
    assert read_messages([reply]) == [{"role": "assistant", "content": "You have 45 days."}]


def test_parallel_function_calls_share_a_message():
    calls = [{"type": "function_call", "call_id": name, "name": "f", "arguments": "{}"} for name in "ab"]
    (message,) = read_messages(calls)
    assert [call["id"] for call in message["tool_calls"]] == ["a", "b"]
