import json

import pytest
from openai.types.chat import ChatCompletion
from openai.types.responses import ResponseInputItem
from pydantic import TypeAdapter

from conceptx_hub import ConceptXError, read_chat
from conceptx_hub.tracing.plan import plan_trace

CHAT = [{"role": "user", "content": "Code?"}]
SAID = {"role": "assistant", "content": "7431"}
CALLS = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
COMPLETION = {"choices": [{"message": SAID}]}


@pytest.mark.parametrize(
    "reply",
    [
        "7431",
        '"7431"',
        ["7431"],
        SAID,
        [SAID],
        json.dumps(SAID),
        COMPLETION,
        json.dumps(COMPLETION),
        ChatCompletion.construct(**COMPLETION),
        {"choices": [{"text": "7431"}]},
        {"answer": "7431", "message": "OK"},
        {"messages": [*CHAT, SAID]},
        [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "7431"}],
    ],
)
def test_a_reply_gives_its_text(reply):
    assert read_chat({"messages": CHAT, "outputs": reply})[:2] == (CHAT, "7431")


@pytest.mark.parametrize(
    "answer",
    [{"answer": "7431"}, {"choices": ["a", "b"]}, {"role": "admin", "content": "x"}, [{"type": "text"}], [1], []],
)
def test_the_models_own_json_stays(answer):
    assert read_chat({"messages": CHAT, "response": json.dumps(answer)}).response == json.dumps(answer)


@pytest.mark.parametrize(
    "fields", [{}, {"response": None}, {"expected_output": "7431", "response_format": {"type": "text"}, "result": 1}]
)
def test_a_log_may_plainly_have_no_reply(fields):
    assert read_chat({"id": 3, "statement": "74", "messages": CHAT, **fields}) == (CHAT, None, 3, "74")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model_response": "7431"}, "'model_response' looks like the reply"),
        ({"prediction": "7431"}, "'prediction' looks like the reply"),
        ({"outputs": {"code": 7431}}, '"outputs" must be text'),
        ({"response": {"choices": [{"delta": SAID}]}}, '"response" must be text'),
        ({"response": {"message": SAID, "done": False}}, '"response" must be text'),
        ({"response": {"status_code": 429, "body": {"error": {"message": "Slow down"}}}}, "failed.*Slow down"),
        ({"error": "Timed out"}, "failed.*Timed out"),
        ({"response": {"choices": [{"message": CALLS}]}}, "only calls tools"),
        ({"response": {"output": [{"type": "reasoning", "summary": []}]}}, "only reasoning"),
        ({"response": {"role": "assistant", "content": "<think>Hm</think>"}}, "reasoning and no answer"),
    ],
)
def test_a_reply_that_cannot_be_read_is_named(fields, cause):
    with pytest.raises(ConceptXError, match=cause):
        read_chat({"messages": CHAT, **fields})


def test_context_that_the_server_keeps_is_named():
    chat = read_chat({"input": "Code?", "previous_response_id": "resp_1", "prompt": {"id": "pmpt_1"}})
    assert [part["type"] for part in chat.messages[0]["content"]] == ["stored_conversation", "stored_prompt", "text"]


def test_a_chains_history_comes_before_its_question():
    assert read_chat({"question": "Code?", "chat_history": [*CHAT, SAID]}).messages == [*CHAT, SAID, *CHAT]


def documents_of(record):
    parts = read_chat(record).messages[0]["content"]
    return [part["text"] for part in parts if "origin" in part] if isinstance(parts, list) else []


@pytest.mark.parametrize(
    ("record", "documents"),
    [
        ({"messages": CHAT, "contexts": ["Code?", "A"]}, ["A"]),
        ({"messages": CHAT, "documents": ["doc-1"]}, []),
        ({"input": "Code?", "actual_output": "7", "retrieval_context": "| a | b |\n|---|"}, ["| a | b |\n|---|"]),
        ({"inputs": {"question": "Code?"}, "outputs": {"answer": "7", "context": [{"page_content": "A"}]}}, ["A"]),
        ({"input": "Code?", "observations": [{"type": "RETRIEVER", "traceId": "t", "output": ["A"]}]}, ["A"]),
    ],
)
def test_retrieved_texts_become_documents(record, documents):
    assert documents_of(record) == documents


def test_a_turns_own_context_is_a_source_and_not_the_reply():
    *_, source, reply = read_chat({"turns": [*CHAT, SAID | {"retrieval_context": ["A"]}]}).messages
    assert (source["content"][0]["text"], reply) == ("A", SAID)


def test_older_span_attributes_are_read_in_their_numbers_order():
    asked = {f"gen_ai.prompt.{number}.content": str(number) for number in sorted(range(12), key=str)}
    chat = read_chat({"span_id": "a", "attributes": asked | {"gen_ai.completion.0.content": "7431"}})
    assert ([int(one["content"]) for one in chat.messages], chat.response) == (list(range(12)), "7431")


def test_a_row_of_phoenixs_dataframe_is_read():
    row = {"context.span_id": "a", "span_kind": "LLM"}
    for side, one in (("input", CHAT[0]), ("output", SAID)):
        row[f"attributes.llm.{side}_messages"] = [{"message.role": one["role"], "message.content": one["content"]}]
    assert read_chat(row) == (CHAT, "7431", "a", None)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Hi"}, 'no "messages" among the fields'),
        ({"span_id": "a", "attributes": {"gen_ai.operation.name": "chat"}}, "was not recorded"),
        ({"id": "a", "traceId": "t", "type": "GENERATION"}, "fields=core,basic,io"),
        ({"id": "a", "traceId": "t", "type": "GENERATION", "output": "7431"}, "was not recorded"),
        ({"span_id": "a", "attributes": {"ai.operationId": "ai.streamText.doStream"}}, "was not recorded"),
        ({"run_type": "retriever", "inputs": {"query": "Code?"}}, "no call to an LLM"),
        ({"data": [{"messages": CHAT}] * 2}, "holds 2 chats"),
    ],
)
def test_a_record_that_is_not_one_chat_is_refused(record, cause):
    with pytest.raises(ConceptXError, match=cause):
        read_chat(record)


@pytest.mark.parametrize("asked", [{"question": "Price?"}, {"messages": [{"role": "user", "content": "Price?"}]}])
def test_every_field_of_documents_is_read_whole(asked):
    row = asked | {"context": "It is red.", "retrieved_docs": [{"text": "A lamp", "price": 12}], "answer": "12."}
    texts = [part["text"] for part in read_chat(row).messages[0]["content"]]
    assert texts == ["It is red.", '{"text": "A lamp", "price": 12}', "Price?"]


def planned(record):
    chat = read_chat(record)
    return plan_trace(chat.messages, response=chat.response)


def evidence_in(plan):
    return [one.text for one in plan.sentences if plan.is_evidence(one)]


def output(words, phase=None):
    content = [{"type": "output_text", "text": words, "annotations": []}]
    return {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": content,
        "phase": phase,
    }


def typed(item):
    """Check an item against the SDK's own types."""
    return TypeAdapter(ResponseInputItem).validate_python(item).model_dump()


TOOL = {"type": "function", "name": "unlock", "description": "Opens doors.", "parameters": {}, "strict": True}


@pytest.mark.parametrize(
    ("items", "named"),
    [
        ([typed({"type": "compaction", "encrypted_content": "gAAA"})], ["compaction"]),
        ([typed({"type": "item_reference", "id": "m"}), {"id": "n"}], ["item_reference"] * 2),
        ([typed({"type": "compaction_trigger"}), {"type": "yet_to_come"}], ["compaction_trigger", "yet_to_come"]),
        ([typed({"type": "additional_tools", "role": "developer", "tools": [TOOL]})], []),
        (
            [
                typed({"type": "tool_search_call", "id": "a", "arguments": {}}),
                typed({"type": "tool_search_output", "id": "b", "tools": [TOOL]}),
            ],
            ["tool_search_output"],
        ),
    ],
)
def test_an_item_with_nothing_to_read_is_passed_over_and_named(items, named):
    answer = output("7431")
    for record in (
        [*items, *CHAT, answer],
        {"input": [*CHAT, *items], "output": [answer]},
        {"input": CHAT, "output": [*items, answer]},
        {"input": CHAT, "output": json.dumps([*items, answer])},
    ):
        plan = planned(record)
        assert (plan.response, [one.text for one in plan.sentences]) == ("7431", ["Code?"])
        assert [part.split()[0] for part in plan.unread_parts] == named
        calls = [call["id"] for one in plan.chat for call in one.get("tool_calls", [])]
        assert calls == [one["tool_call_id"] for one in plan.chat if one["role"] == "tool"]


def test_a_programs_result_is_evidence():
    program = typed({"type": "program", "id": "a", "call_id": "c", "code": "code()", "fingerprint": "f"})
    ran = typed({"type": "program_output", "id": "b", "call_id": "c", "result": "It is 7431.", "status": "completed"})
    assert evidence_in(planned({"input": CHAT, "output": [program, ran, output("7431")]})) == ["It is 7431."]


def test_commentary_is_an_earlier_turn_and_not_the_answer():
    aside = typed(output("Let me look.", "commentary"))
    plan = planned({"input": CHAT, "output": [aside, typed(output("7431", "final_answer"))]})
    assert (plan.response, plan.sources[-1].text, plan.sources[-1].kind) == ("7431", "Let me look.", "assistant")
    call = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    for items, cause in (([aside, call], "only calls tools"), ([aside], "no answer")):
        with pytest.raises(ConceptXError, match=cause):
            read_chat({"input": CHAT, "output": items})


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize("summary", ["The code is 7431.", None])
def test_a_compactions_summary_is_a_source_and_one_without_it_is_named(side, summary):
    parts = {"input": [{"type": "text", "content": "Code?"}], "output": [{"type": "text", "content": "7431"}]}
    parts[side].insert(0, {"type": "compaction", "id": None, "content": summary})
    roles = {"input": "user", "output": "assistant"}
    attributes = {f"gen_ai.{one}.messages": [{"role": role, "parts": parts[one]}] for one, role in roles.items()}
    plan = planned({"span_id": "a", "attributes": attributes})
    assert (plan.response, [one.text for one in plan.question or plan.sources]) == ("7431", ["Code?"])
    assert (evidence_in(plan), plan.unread_parts) == (([summary], []) if summary else ([], ["compaction (message 1)"]))


def test_langfuses_tool_definitions_are_left_out_and_results_stay():
    results = [{"role": "tool", "content": {"type": "door"}}, {"role": "tool", "tool_call_id": "a", "content": TOOL}]
    tools = [{"type": "function", "function": TOOL}, {"name": "f", "input_schema": {}}, {"type": "web_search_20250305"}]
    asked = [*CHAT, *results, *({"role": "tool", "content": tool} for tool in tools)]
    chat = read_chat({"traceId": "t", "type": "GENERATION", "input": json.dumps(asked), "output": "7431"})
    assert [json.loads(one["content"]) for one in chat.messages[1:]] == [{"type": "door"}, TOOL]
