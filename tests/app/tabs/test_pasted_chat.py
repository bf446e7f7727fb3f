import json

import pytest

from conceptx_hub.app.tabs.pasted_chat import read_pasted
from conceptx_hub.errors import ConceptXError

CHAT = [{"role": "user", "content": "Hi.\nNote: two lines."}, {"role": "assistant", "content": "Hello."}]
WHY = {"role": "user", "content": "Why?"}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CHAT),
        json.dumps({"messages": CHAT}, indent=2),
        repr(CHAT),
        "Human: Hi.\nNote: two lines.\n\nAI:Hello.",
    ],
)
def test_a_chat_is_read_in_any_form_and_a_question_continues_it(text):
    assert read_pasted(text, None) == (CHAT, None, False)
    assert read_pasted(text, "Why?") == ([*CHAT, WHY], None, False)


def test_a_reply_that_a_log_keeps_apart_is_not_lost():
    log = json.dumps({"messages": CHAT[:1], "response": "Hello."})
    assert read_pasted(log, None) == (CHAT[:1], "Hello.", False)
    assert read_pasted(log, "Why?") == ([*CHAT, WHY], None, False)


@pytest.mark.parametrize("text", ["[1] One.\n\n[2] Two.", '[{"title": "One"}]', "A manual.\nUser: a person."])
def test_anything_else_is_passages_kept_whole(text):
    assert read_pasted(text, "Why?") == ([{"role": "user", "content": f"{text}\n\nQuestion: Why?"}], None, True)


@pytest.mark.parametrize("text", [json.dumps(CHAT)[:-2], json.dumps(CHAT) * 2, '{"messages":' + "[" * 50])
def test_broken_json_is_refused_and_not_taken_for_passages(text):
    with pytest.raises(ConceptXError, match=r"looks like JSON[^']*$"):
        read_pasted(text, None)
