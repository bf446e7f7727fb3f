"""The ways of particular servers: Ollama, vLLM and OpenRouter."""

import json

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.llm import ChatAPI, api
from conceptx_hub.llm.protocol import RequestError
from conceptx_hub.llm.responses import FILTERED
from conceptx_hub.llm.store import HEADER, fingerprint
from tests.llm.stub_api import chat_reply

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
ENGLISH = "The harbour was quiet when the boats came home. "
CHINESE = "渔船回来的时候港口很安静。"


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"extra_body": json.dumps(NO_THINKING)}, NO_THINKING),
        ({"reasoning_effort": "none"}, {"reasoning_effort": "none"}),
    ],
    ids=["vllm", "ollama"],
)
def test_a_command_can_turn_thinking_off(server, options, field):
    server.script = lambda _, sent: (
        None if field.items() <= sent.items() else (200, chat_reply("<think>Hm", "length"), {})
    )
    with pytest.raises(ConceptXError, match="--extra-body"):
        LlmOptions("qwen3", server.url).open()(["a"])
    assert LlmOptions("qwen3", server.url, **options).open()(["a"]) == ["a"]


def test_extra_fields_have_their_own_place_in_a_released_cache(server, tmp_path):
    cache, kept = tmp_path / "cache.jsonl", [fingerprint(f"{server.url}/", "m", None, 128, "a"), "Kept.", "stop"]
    cache.write_text(f"{json.dumps(HEADER)}\n{json.dumps(kept)}")
    bodies = [None, {}, {"seed": 1, "temperature": 1}, {"temperature": 1, "seed": 1}, {"seed": 2}]
    answers = [ChatAPI("m", base_url=server.url, cache=cache, extra_body=body)(["a"])[0] for body in bodies]
    assert answers == ["Kept.", "Kept.", "a", "a", "a"]
    assert [(sent["seed"], sent["temperature"]) for sent in server.requests] == [(1, 1), (2, 0)]


def test_cached_channels_are_read_again(server, tmp_path):
    kept = {"a": "analysisHm.assistantfinalKept.", "b": "<|channel|>analysis<|message|>Hm"}
    lines = [[fingerprint(f"{server.url}/", "m", None, 128, prompt), text, "length"] for prompt, text in kept.items()]
    (tmp_path / "cache").write_text("\n".join(map(json.dumps, [HEADER, *lines])))
    assert ChatAPI("m", base_url=server.url, cache=tmp_path / "cache")(list(kept)) == ["Kept.", "b"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("{s3cret", "must be JSON"),
        ('["s3cret"]', "JSON object"),
        ('{"a": NaN}', "JSON object"),
        ('{"stream": true}', "'stream'"),
    ],
)
def test_bad_extra_fields_are_refused_unquoted(server, given, message):
    with pytest.raises(ConceptXError, match=message) as caught:
        LlmOptions("m", server.url, extra_body=given).open()
    assert "s3cret" not in str(caught.value)
    with pytest.raises(ConceptXError, match="--extra-body is for a chat API"):
        LlmOptions("m", extra_body=given).open()


def counting(count):
    """Return a script whose `prompt_tokens` is `count` of the messages' texts."""

    def script(_, sent):
        usage = {"prompt_tokens": count([str(message["content"]) for message in sent["messages"]])}
        return 200, chat_reply("Yes.") | {"usage": usage}, {}

    return script


def tokens(texts):
    return sum(len(text.encode()) // 4 + 4 for text in texts)


@pytest.mark.parametrize(
    ("prompt", "context"),
    [(ENGLISH * 400, 2048), (ENGLISH * 180, 2047), (ENGLISH * 400, 1500), (CHINESE * 900, 1500)],
    ids=["long", "barely", "odd context", "chinese"],
)
def test_a_cut_prompt_is_an_error_and_is_not_cached(server, tmp_path, prompt, context):
    server.script = counting(lambda texts: min(tokens(texts), context))
    with pytest.raises(RequestError, match=f"read only {context:,} tokens.*OLLAMA_CONTEXT_LENGTH"):
        ChatAPI("m", base_url=server.url, cache=tmp_path / "cache")([prompt])
    assert not (tmp_path / "cache").exists()


def test_dropped_messages_are_noticed(server):
    server.script = counting(lambda texts: tokens(texts[-1:]))
    chat = [{"role": "user", "content": [{"type": "text", "text": ENGLISH * 400}]}, {"role": "user", "content": "Why?"}]
    with pytest.raises(RequestError, match="read only 5 tokens"):
        ChatAPI("m", base_url=server.url).reply([chat])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (ENGLISH, 10),
        (CHINESE, 5),
        ("ありがとうございました。よろしくお願いします。", 4),
        ("नावें लौटीं तो बंदरगाह शांत था। ", 7),
        ("ท่าเรือเงียบสงบ", 3),
        ("- " * 20 + " " * 40, 2),
    ],
    ids=["english", "chinese", "japanese", "hindi", "thai", "rules"],
)
def test_a_thrifty_tokenizer_raises_no_doubt(server, text, count):
    server.script = counting(lambda _: 300 * count)
    assert ChatAPI("m", base_url=server.url)([text * 300]) == ["Yes."]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "count",
    [lambda texts: 7 if texts[0].startswith(ENGLISH) else tokens(texts), lambda _: 10],
    ids=["cached", "constant"],
)
def test_a_low_count_of_a_whole_prompt_costs_one_request(server, count):
    server.script = counting(count)
    assert ChatAPI("m", base_url=server.url, concurrency=1)([ENGLISH * 99 + end for end in "abc"]) == ["Yes."] * 3
    assert len(server.requests) == 4


@pytest.mark.parametrize("refuses_more", [False, True])
def test_a_whole_prompt_may_have_a_contexts_size(server, refuses_more):
    whole = counting(tokens)
    server.script = lambda number, sent: (400, {}, {}) if refuses_more and number > 1 else whole(number, sent)
    assert ChatAPI("m", base_url=server.url)(["four" * 1020]) == ["Yes."]
    assert len(server.requests) == 2


def test_moderation_is_a_filtered_reply_and_another_403_is_not(server):
    error = {"code": 403, "message": "Flagged", "metadata": {"reasons": ["harassment"], "flagged_input": "rude"}}
    server.script = lambda _, sent: (403, {"error": error}, {}) if "rude" in str(sent) else None
    kind, filtered = ChatAPI("m", base_url=server.url)(["kind", "rude"])
    assert (kind, filtered, filtered.ending) == ("kind", "", FILTERED)
    del error["metadata"]
    with pytest.raises(ConceptXError, match="refused the key"):
        ChatAPI("m", base_url=server.url)(["rude"])


@pytest.mark.parametrize("in_choice", [False, True])
def test_a_providers_failure_inside_a_200_is_tried_again(server, monkeypatch, in_choice):
    monkeypatch.setattr(api, "FIRST_WAIT", 0)
    error = {"code": 502, "message": "Provider is down"}
    body = {"choices": [{"message": {"content": "Half"}, "error": error}]} if in_choice else {"error": error}
    server.script = lambda number, _: None if number == 3 else (200, body, {})
    assert ChatAPI("m", base_url=server.url, retries=2)(["a"]) == ["a"]
    for error["code"], requests in ((502, 6), (400, 7)):
        with pytest.raises(ConceptXError, match="Provider is down"):
            ChatAPI("m", base_url=server.url, retries=2)(["a"])
        assert len(server.requests) == requests
