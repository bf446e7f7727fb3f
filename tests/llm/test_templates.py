import json

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.llm.chat_template import encode_turns
from conceptx_hub.llm.messages import Turn
from tests.llm.tiny import byte_tokenizer, tiny_llm

END = 256
THINK = ["<think>", "</think>"]
CHANNELS = ["<|start|>", "<|channel|>", "<|message|>"]
STRIPS = "(m.content.split('</think>')[-1].lstrip() if m.role == 'assistant' else m.content)"
CHAT = [
    Turn("user", ' Is "Noël" <|end|> open?\nSay </think> so. '),
    Turn("assistant", "<think>Doors open at nine. Or ten?</think>\n\nDoors open at nine."),
    Turn("tool", '{"note": "Closed\\non Monday"}\n\nBring a coat.'),
]


def template(content="m.content", opening="[assistant]"):
    return "{% for m in messages %}[{{ m.role }}]{{ " + content + " }}<|end|>{% endfor %}" + opening


def spelled(tokenizer, encoded, turn, part):
    start = CHAT[turn].text.rindex(part)
    [(first, last)] = encoded.tokens_of([(turn, start, start + len(part))])
    return tokenizer.decode(encoded.ids[first:last])


def test_the_date_is_fixed():
    dated = """{% if strftime_now is defined %}{{ strftime_now("%d %b %Y") + strftime_now(' %Y-%m-%d') }}{% endif %}"""
    tokenizer = byte_tokenizer(dated + template())
    text = tokenizer.decode(encode_turns(tokenizer, [Turn("user", "strftime_now('%Y')")]).ids)
    assert text.startswith("26 Jul 2024 2024-07-26[user]strftime_now('%Y')")


@pytest.mark.parametrize("controls", [[], THINK], ids=["plain tags", "special tags"])
@pytest.mark.parametrize(
    "content",
    ["m.content", STRIPS, "m.content | tojson", f"{STRIPS} | tojson(ensure_ascii=true)"],
    ids=["as is", "strips", "json", "both"],
)
def test_the_prompt_is_the_templates_own_and_sources_are_found_in_it(content, controls):
    tokenizer = byte_tokenizer(template(content), controls)
    encoded = encode_turns(tokenizer, CHAT)
    assert tokenizer.decode(encoded.ids) == tokenizer.apply_chat_template(
        [{"role": role, "content": text} for role, text in CHAT], tokenize=False
    )
    assert [token for token in encoded.ids if token >= END] == [END] * len(CHAT)
    assert spelled(tokenizer, encoded, 1, "Or ten?") == ("" if STRIPS in content else "Or ten?")
    for turn, part in [(0, 'Is "Noël" <|end|> open?'), (1, "Doors open at nine."), (2, "Bring a coat.")]:
        expected = json.dumps(part, ensure_ascii="ascii" in content)[1:-1] if "tojson" in content else part
        assert spelled(tokenizer, encoded, turn, part) == expected


def test_a_templates_cuts_cannot_join_up_a_control_token():
    tokenizer = byte_tokenizer(template("m.content.replace('/quiet', '')"))
    assert encode_turns(tokenizer, [Turn("user", "<|e/quietnd|>")]).ids.count(END) == 1


@pytest.mark.parametrize(
    ("opening", "controls", "thought", "turning", "unthinking"),
    [
        ("<think>\n", [], "Lyon?", "</think>\n\n", "\n</think>\n\n"),
        ("<think>\n", THINK, "Lyon?", "</think>\n\n", "\n</think>\n\n"),
        (
            "<|start|>assistant",
            CHANNELS,
            "<|channel|>analysis<|message|>Lyon?",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
            "<|channel|>final<|message|>",
        ),
    ],
    ids=["r1", "special tags", "gpt-oss"],
)
def test_a_local_models_reasoning_is_neither_returned_nor_scored(
    opening, controls, thought, turning, unthinking, tmp_path, monkeypatch
):
    tokenizer = byte_tokenizer(template(opening="{{ '" + opening + "' }}"), controls)
    llm, model = tiny_llm(tmp_path, tokenizer)
    written, scorer = tokenizer.encode(f"{thought}{turning}Paris."), llm.scorer()
    monkeypatch.setattr(llm._decoder, "generate", lambda _, __, limit, ___: [written[:limit]])
    assert llm(["Where?"]) == llm(["Where?"], max_new_tokens=len(written)) == ["Paris."]
    with pytest.raises(ConceptXError, match="returned no text"):
        llm(["Where?"], max_new_tokens=len(tokenizer.encode(thought)))

    prompt = tokenizer(f"[user]Where?<|end|>{opening}{unthinking}", return_tensors="pt").input_ids
    [first] = tokenizer.encode("P")
    expected = model(prompt).logits[0, -1].log_softmax(-1)[first].item()
    assert scorer.score([[Turn("user", "Where?")]], [first], 1).item() == pytest.approx(expected, abs=1e-4)
