import pytest

from conceptx_hub import read_chat
from conceptx_hub.tracing.plan import plan_trace

ASKED = [{"role": "system", "content": "The code is 7431."}, {"role": "user", "content": "Code?"}]
THANKS = {"role": "user", "content": "Thanks!"}


def chat(reply, *last):
    return [*ASKED, {"role": "assistant", "content": reply}, *({"role": "user", "content": one} for one in last)]


@pytest.mark.parametrize(
    "said",
    [
        ("It is 7431.", "Thanks!"),
        ("It is 7431.", "Great, thank you so much for your help. Have a nice day :)"),
        ("It is 7431.", "OK, got it", "bye"),
        ("It is 7431.", "\U0001f44d"),
        ("It is 7431.", [{"type": "text", "text": "Vielen Dank!"}]),
        ("It is 7431. Anything else?", "No thanks, that's all."),
        ("It is 7431. Can I help with anything else?", "Perfect, just what I needed. Thanks!"),
    ],
)
def test_the_reply_before_the_users_thanks_is_traced(said):
    plan = plan_trace(chat(*said))
    assert (plan.chat, plan.response) == (ASKED, said[0])
    assert "the reply before them was traced" in plan.reply_notes[0]


@pytest.mark.parametrize(
    "said",
    [
        ("It is 7431.", "Thanks! And the alarm's?"),
        ("It is 7431.", "Thanks. Now write it in words."),
        ("It is 7431.", "Thanks, but it does not work"),
        ("It is 7431.", "Thanks, I need help"),
        ("It is 7431.", "Thanks. What time is it"),
        ("It is 7431.", "That is no good."),
        ("It is 7431.", "It is wrong.", "Thanks"),
        ("It is 7431.", [{"type": "text", "text": "Thanks"}, {"type": "image_url"}]),
        ("Shall I look it up?", "OK"),
        ("Shall I look it up?", "OK, thanks"),
        ("Shall I look it up?", "Yes, thanks."),
    ],
)
def test_a_turn_that_may_ask_for_more_gets_a_reply_written(said):
    plan = plan_trace(chat(*said))
    assert (plan.chat, plan.response) == (chat(*said), None)
    assert "Remove it to trace the reply before it" in plan.reply_notes[0]


def test_thanks_stay_if_they_are_what_was_answered():
    whole = chat("It is 7431.", "Thanks!")
    assert plan_trace(whole, response="You are welcome.").chat == plan_trace(whole, question="Thanks!").chat == whole
    assert plan_trace(whole, response="It is 7431.").chat == ASKED
    assert plan_trace([THANKS]).reply_notes == ["The chat had no logged reply, so the LLM wrote this one."]


def test_documents_and_tools_of_a_thanked_reply_are_its_sources():
    tool = {"type": "tool-search", "toolCallId": "a", "output": "The door is red."}
    reply = {"role": "assistant", "parts": [tool, {"type": "text", "text": "It is 7431."}]}
    plan = plan_trace(read_chat({"messages": [*ASKED, reply, THANKS], "contexts": ["It opens at six."]}).messages)
    assert plan.response == "It is 7431."
    assert [one.kind for one in plan.sources] == ["system", "document", "user", "tool"]
