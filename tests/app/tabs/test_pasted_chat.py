import json

import pytest

from conceptx_hub.app.tabs.pasted_chat import read_pasted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.plan import plan_trace

CHAT = [{"role": "user", "content": "Hi.\nNote: two lines."}, {"role": "assistant", "content": "Hello."}]
WHY = {"role": "user", "content": "Why?"}
SAID = CHAT[0]["content"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps({"messages": CHAT}, indent=2),
        json.dumps([{"messages": CHAT}]),
        repr(CHAT),
        "\n".join(map(json.dumps, CHAT)),
        repr({"messages": CHAT, "stream": False, "store": True, "user": None}),
        "\n".join(map(repr, CHAT)),
        f"2026-01-02T10:00:00.123Z {json.dumps({'messages': CHAT})}",
        f"[2026-01-02 10:00:00,123] [INFO] app.llm: sent {json.dumps(CHAT, indent=2)}",
        f"DEBUG:root:{ {'messages': CHAT, 'user': None} }",
        "\n".join(f"Jan  2 10:00:0{at} web app[7]: {json.dumps(one)}" for at, one in enumerate(CHAT)),
        f"messages = {CHAT}",
        f"My log:\n```json\n{json.dumps(CHAT, indent=2)}\n```",
        f"Human: {SAID}\n\nAI:Hello.",
        f"**User:** {SAID}\r\n**Assistant**: Hello.",
        f"Chat of 3 May\n\nCustomer: {SAID}\nBot: Hello.",
        f"```\nUser: {SAID}\nAssistant: Hello.\n```",
        f"[10:02] User: {SAID}\n2024-05-01 10:02:11 - Assistant: Hello.",
        f"User (10:02 AM): {SAID}\nAssistant [10:03]: Hello.",
        f"### User\n{SAID}\n\n### Assistant\nHello.",
        f"You said:\n{SAID}\nChatGPT said:\nHello.",
    ],
)
def test_a_chat_is_read_in_any_form_and_a_question_continues_it(text):
    for question, whole in ((None, CHAT), ("Why?", [*CHAT, WHY])):
        messages, response, passages, _ = read_pasted(text, question)
        assert messages + [{"role": "assistant", "content": response}] * bool(response) == whole
        assert not passages


def test_a_reply_that_a_log_keeps_apart_is_not_lost():
    log = json.dumps({"messages": CHAT[:1], "response": "Hello."})
    assert read_pasted(log, None) == (CHAT[:1], "Hello.", False, ())
    assert read_pasted(log, "Why?")[:2] == ([*CHAT, WHY], None)


def test_pythons_words_stay_as_they_are_inside_a_text():
    said = {"role": "user", "content": 'True or False? None say "it\'s True".\n{}', "name": None}
    assert read_pasted(repr([said]), None).messages == [said]


@pytest.mark.parametrize(
    "text",
    [
        "User: Why?\nAssistant: Hello.",
        "User: Why?\nAssistant: Hello.\nUser: Thanks!",
        json.dumps({"messages": [WHY], "response": "Hello."}),
    ],
)
def test_the_reply_box_takes_the_place_of_the_chats_reply(text):
    assert read_pasted(text, None, "Bye.")[:2] == ([WHY], "Bye.")
    assert CHAT[1] in read_pasted(text, "And?", "Bye.").messages


def test_a_reply_alone_cannot_be_replaced():
    with pytest.raises(ConceptXError, match="holds only a reply"):
        read_pasted("Assistant: Hello.", None, "Bye.")


def test_a_field_of_a_tools_result_is_no_speaker():
    assert len(read_pasted("User: Hi.\nTool: Order 5\nCustomer: Ann\nModel: X2\nAssistant: Hello.", None).messages) == 3


@pytest.mark.parametrize(
    ("text", "question", "reply", "note"),
    [
        ("Monday's chat\nUser: Hi.\nBot: Hello.", None, None, "“Monday's chat” was taken for a title"),
        ("Be brief.\nUser: Hi.\nBot: Hello.", None, None, "read as the system prompt"),
        (f"10:02 INFO {CHAT}", None, None, "“10:02 INFO” was taken for a log's prefix"),
        ("User: Hi.\nSam: Hello.", None, None, "No speaker is known by “Sam:”"),
        ("Ann: Hi.\nSam: Hello.", "Why?", None, "read as passages, despite “Ann:” and “Sam:”"),
        ("User: Hi.\nBot: Hello.", "Why?", None, "The Question box was added"),
        ("User: Hi.\nBot: Hello.", None, "Bye.", "The Reply box was traced"),
    ],
)
def test_a_reading_that_may_surprise_is_said(text, question, reply, note):
    assert note in " ".join(read_pasted(text, question, reply).notes)


@pytest.mark.parametrize(
    "text",
    [
        "[1] One.\n\n[2] Two.",
        '[{"title": "One"}]',
        "A manual.\nUser: a person.",
        f"Send {WHY} to the API.",
        '10:02 Door {"open": true}',
    ],
)
def test_anything_else_is_passages_kept_whole(text):
    [message], _, passages, _ = read_pasted(text, "Why?")
    assert passages
    assert " ".join(part["text"] for part in message["content"]).split() == [*text.split(), "Why?"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Cats purr.\n\nDogs bark.", 2),
        ("Cats purr.\nDogs bark.", 2),
        ("Context:\nCats purr.\nDogs bark.", 2),
        ("# Pets\n\nCats purr.\n\nDogs bark.", 2),
        ("About pets\n\nCats purr and\nsleep.\n\nDogs bark.", 2),
        ("Sources\n[4] Cats purr\n[7] Dogs bark.", 7),
        ("Results:\n\n3. Cats purr.\n\n5. Dogs bark.", 5),
    ],
)
def test_passages_have_the_visitors_own_numbers(text, number):
    source = plan_trace(read_pasted(text, None, "Woof.").messages, response="Woof.").sources[-1]
    assert source.origin.strip('"') == f"passage {number}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n  {"role": "user" "content": "Hi"}]', 'line 2, character 19, at “"content"'),
        ("[\n  {'role': 'user', 'content': hi}]", "line 2, character 31, at “hi"),
        (json.dumps(CHAT)[:-2], "ends too soon"),
        ('{"messages":' + "[" * 5000, "looks like JSON"),
        (repr(CHAT)[:-1], "ends too soon"),
        (json.dumps(CHAT) * 2, "2 chats"),
        (f"10:02 {CHAT}\n10:03 {CHAT}", "2 chats"),
        ("10:02 [{'role': None, 'content': hi}]", "line 1, character 34, at “hi"),
    ],
    ids=range(8),
)
def test_broken_json_is_refused_and_not_taken_for_passages(text, message):
    with pytest.raises(ConceptXError, match=message):
        read_pasted(text, "Why?")
