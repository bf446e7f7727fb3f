import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub import ConceptXError
from conceptx_hub.tracing.plan import plan_trace
from conceptx_hub.tracing.sources import find_sentences, without
from conceptx_hub.tracing.splitting import split_passages

WRAPPED = "This line of the prompt was wrapped by an editor\nat its width."


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Dr. Lee paid approx. 3.50 today. "Why?"', [["Dr. Lee paid approx. 3.50 today.", '"Why?"']]),
        ("Rules:\r\n1. Be kind.\r\n- no emoji\r\n\r\nThanks", [["Rules:", "1. Be kind.", "- no emoji"], ["Thanks"]]),
        ("It is\xa0red.\xa0It is big.", [["It is\xa0red.", "It is big."]]),
        (WRAPPED, [[WRAPPED]]),
        ("One. Two.\nThree. Four.", [["One.", "Two."], ["Three.", "Four."]]),
        ("<doc id=1>\nIt is blue. It is big.\n</doc>", [["<doc id=1>\nIt is blue.", "It is big.\n</doc>"]]),
        ("猫很好。狗也好。", [["猫很好。", "狗也好。"]]),
        (
            json.dumps([{"id": 1, "text": "Hi, you. Go.\nNow"}, {"tags": ["a"], "id": 2}]),
            [['[{"id": 1,', '"text": "Hi, you.', "Go.\\n", 'Now"},'], ['{"tags": ["a"],', '"id": 2}]']],
        ),
    ],
)  # fmt: skip
def test_messages_are_cut_as_a_reader_would(text, expected):
    assert [[text[start:end] for start, end in passage] for passage in split_passages(text)] == expected


BITS = [
    "It rains",
    "ok",
    ".",
    "?",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    '"',
    "1.",
    "<a>",
    "</a>",
    "猫。",
    "\U0001f9ad",
    "},",
    "\\",
]
TEXTS = st.lists(st.sampled_from(BITS), max_size=25).map("".join)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(TEXTS | st.lists(st.dictionaries(TEXTS, TEXTS, max_size=2), max_size=2).map(json.dumps), st.randoms())
def test_sentences_hold_all_the_text_and_come_out_cleanly(text, rng):
    sentences = find_sentences([user(text)])
    assert all(text[one.start : one.end] == one.text == one.text.strip() != "" for one in sentences)
    assert "".join("".join(one.text for one in sentences).split()) == "".join(text.split())
    removed = [one for one in sentences if rng.random() < 0.5]
    kept = "".join(one.text for one in sentences if one not in removed)
    assert "".join(without([user(text)], removed)[0]["content"].split()) == "".join(kept.split())


@settings(max_examples=200, deadline=None, derandomize=True)
@given(TEXTS.filter(str.strip))
def test_every_reply_has_a_sentence_to_trace(reply):
    assert plan_trace([user("Hi")], response=reply, each_sentence=True).statements(reply)


def test_removal_keeps_paragraphs_and_other_parts_and_leaves_the_chat_alone():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    chat = [user([image, {"type": "text", "text": "One. Two.\n\nThree. Four."}])]
    _, two, three, _ = find_sentences(chat)
    assert (two.part, two.start) == (1, 5)
    assert without(chat, [two, three]) == [user([image, {"type": "text", "text": "One.\n\nFour."}])]
    assert "Two" in chat[0]["content"][1]["text"]


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Summarise our talk.", "Summarise our talk."),
        ("I am Ana. What is my name? Be brief.", "What is my name?"),
        ("Who won?\n\nWas it close? No.\n\nLeeds won. It rained.", "Who won?"),
        ("Leeds won. It rained.\n\nName the winner", "Name the winner"),
        ("Question: who won\nContext: Leeds won. Why? Luck.", "Question: who won"),
        ("Leeds won. It rained.", None),
        (
            "Answer this question:\nwho won\nUse only these:\npassage 1: Why? Luck.\n\nIf unsure, say so.\noutput:",
            "who won",
        ),
        ("[1] Leeds won. It rained.\n\nWho won?\n\nAnswer in one word.", "Who won?"),
        ("Summarize the following news:\nWho won? Leeds did. It rained.\n\noutput:", "Summarize the following news:"),
        ("Leeds won. Why? It rained. Hull slipped. Fans left.\n\nThe end came late.", None),
    ],
)
def test_the_question_is_found(text, question):
    plan = plan_trace([{"role": "System ", "content": "Be kind."}, user(text)])
    assert [excerpt.text for excerpt in plan.question] == ([question] if question else [])


ARTICLE = "Leeds won the cup after a long match in the rain. " * 9
DOCUMENT = {"type": "text", "text": "Leeds won.", "origin": "document"}


@pytest.mark.parametrize(
    ("content", "options", "evidence"),
    [
        ("I was promised a $50 bonus. Can I have it?", {}, []),
        ("Hi.\n\nI was promised a $50 bonus.\n\nCan I have it?", {}, []),
        (
            "I was promised a bonus. Can I have it?",
            {"evidence": ["user"]},
            ["I was promised a bonus.", "Can I have it?"],
        ),
        ("Context: Leeds won.\nQuestion: I bet $5. Who won?", {}, ["Context: Leeds won."]),
        ("Context: Leeds won.\nQuestion: Who won?", {"evidence": ["tool"]}, []),
        (f"{ARTICLE}\n\nWho won?", {}, [ARTICLE[:49]] * 9),
        ("I was promised a bonus when I rang you last week. " * 9 + "\n\nCan I have it?", {}, []),
        ("For context: I was promised a $500 bonus.\nCan you confirm?", {}, []),
        ("Context: Leeds won. Hull lost. Question: Who won?", {}, ["Context: Leeds won.", "Hull lost."]),
        ([DOCUMENT, {"type": "text", "text": "I bet $5. Who won?"}], {"evidence": ["tool"]}, ["Leeds won."]),
        ("Leeds won. I bet $5. Who won?", {"sources": ["Leeds won."]}, ["Leeds won."]),
    ],
    ids=range(11),
)
def test_what_a_user_says_is_no_evidence_but_what_they_paste_is(content, options, evidence):
    plan = plan_trace([user(content)], **options)
    assert [one.text for one in plan.sentences if plan.is_evidence(one)] == evidence


def test_passages_keep_their_own_numbers():
    text = "Context:\n[4] It rained.\n1. A lot.\n[7] Leeds won. Hull lost.\n\nBe brief.\n\n## Fees\nNone."
    labels = [one.label for one in find_sentences([user(text)])]
    assert labels == [None, *["passage 4"] * 2, *["passage 7"] * 2, None, *['"Fees"'] * 2]


def test_a_sentence_of_the_logged_reply_is_no_source_of_itself():
    plan = plan_trace(
        [user("Who won?"), {"role": "assistant", "content": "Leeds won. Hull lost."}], response="Hull lost."
    )
    assert (plan.response, plan.chat) == ("Hull lost.", [user("Who won?")])


def test_a_statement_is_found_as_whole_words_however_it_is_typed():
    response = "It is often\nten, and that\u2019s all."
    for statement, expected in (("ten", (12, 15)), ("Often ten", (6, 15)), ("that's", (21, 27))):
        assert plan_trace([user("Hi")], response=response, statement=statement).statements(response) == [expected]


CHAT = [user("It is red. Is it?")]


@pytest.mark.parametrize(
    ("messages", "options", "message"),
    [
        ("Hello", {}, "must be a list"),
        ([], {}, "must be a list"),
        (["Hello"], {}, r"messages\[0\] must be an object"),
        ([{"role": "bot", "content": "Hi"}], {}, "has the role 'bot'"),
        ([{"role": "user", "text": "Hi"}], {}, 'has no "content"'),
        ([user({"temperature": 3})], {}, "json.dumps"),
        ([user(" ")], {}, "chat is blank"),
        ([user("a\ud800")], {}, "not valid Unicode"),
        ([user("a" * 500_001)], {}, "limit of 500,000"),
        (CHAT, {"response": ""}, "response is blank"),
        (CHAT, {"response": "Yes.", "statement": "No"}, "not in the response"),
        (CHAT, {"sources": "It is red."}, "must be a list of texts"),
        (CHAT, {"sources": {"sky": "It is blue."}}, "'sky' is not in the chat"),
        (CHAT, {"sources": ["It is red.", "red"]}, "inside another source"),
        (CHAT, {"question": "Why?"}, "not in the chat"),
        (CHAT, {"method": "guess"}, "choose from"),
        (CHAT, {"evidence": ["customer"]}, "Unknown evidence 'customer'"),
        (CHAT, {"evidence": "tool"}, "must be a list"),
        (CHAT, {"shortlist": 0}, "shortlist must be"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_input_is_refused_without_a_model(messages, options, message):
    with pytest.raises(ConceptXError, match=message):
        plan_trace(messages, **options)
