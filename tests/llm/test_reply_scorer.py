import random

import numpy as np
import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

from conceptx_hub import ConceptXError
from conceptx_hub.llm import LocalLLM, likelihood
from conceptx_hub.llm.chat_template import encode_turns
from conceptx_hub.llm.local import CPU_MODEL
from conceptx_hub.llm.messages import Turn
from tests.llm.models import smol

SIZES = {"vocab_size": 49152, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "eos_token_id": 2, "bos_token_id": 1}
SENTENCES = ["The door is red.", "It rained all week in Oslo.", "Cats sleep.", "The code is 7431.", "Bring a coat."]
REPLY = "The code for the red door is 7431."


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(CPU_MODEL)


def chat_of(sentences):
    return [Turn("system", "Be brief."), Turn("user", " ".join([*sentences, "What is the code?"]))]


@torch.no_grad()
def plain_pass(model, tokenizer, chat, reply):
    messages = [{"role": role, "content": text} for role, text in chat]
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    output = model(torch.tensor([prompt + reply]), output_attentions=True)
    rows = slice(len(prompt) - 1, -1)
    return output.logits[0, rows].log_softmax(-1)[range(len(reply)), reply], prompt, output.attentions[-1][0, :, rows]


@pytest.mark.parametrize(
    ("family", "options"), [("Llama", {}), ("Qwen3", {"head_dim": 8}), ("Mistral", {"sliding_window": 24})]
)
def test_shared_and_cached_passes_equal_plain_ones(family, options, tokenizer, tmp_path, monkeypatch):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**SIZES, **options)
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.4)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    saved, scorer = AutoTokenizer.from_pretrained(tmp_path), LocalLLM(tmp_path, precision="fp32", device="cpu").scorer()
    monkeypatch.setattr(likelihood, "POSITIONS", 5)
    monkeypatch.setattr(likelihood, "BATCH_TOKENS", 120)

    rng, reply = random.Random(0), scorer.encode(REPLY).ids
    chats = [chat_of([one for one in SENTENCES if rng.random() < 0.7]) for _ in range(12)]
    expected = np.array([plain_pass(model, saved, chat, reply)[0] for chat in chats])
    np.testing.assert_allclose(scorer.score(chats, reply, 7), expected[:, -7:], atol=1e-4)

    chat = chat_of(SENTENCES)
    start = chat[1].text.index(SENTENCES[3])
    found, attention = scorer.read(chat, reply, [(1, start, start + len(SENTENCES[3]))])
    expected, prompt, weights = plain_pass(model, saved, chat, reply)
    own = saved.encode(" " + SENTENCES[3])
    first = next(at for at in range(len(prompt)) if prompt[at : at + len(own)] == own)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(
        attention[:, 0], weights[:, :, first : first + len(own)].sum(2).square().sum(0), atol=1e-5
    )


def test_a_real_models_likelihoods_are_those_of_transformers(tokenizer):
    model = AutoModelForCausalLM.from_pretrained(CPU_MODEL, dtype=torch.float32, attn_implementation="eager")
    chats, reply = [chat_of(SENTENCES), chat_of(SENTENCES[:3])], tokenizer.encode(REPLY)
    expected = np.array([plain_pass(model, tokenizer, chat, reply)[0] for chat in chats])
    np.testing.assert_allclose(smol("fp32").scorer().score(chats, reply, len(reply)), expected, atol=2e-3)
    np.testing.assert_allclose(smol().scorer().score(chats, reply, len(reply)), expected, atol=0.3)


def test_logits_are_made_for_a_few_positions_at_a_time(monkeypatch):
    scorer, rows = smol().scorer(), []
    monkeypatch.setattr(likelihood, "POSITIONS", 4)
    with smol()._decoder.model.head.register_forward_hook(lambda _, inputs, __: rows.append(len(inputs[0]))):
        scorer.score([chat_of([])], scorer.encode(REPLY).ids, 10)
    assert rows == [4, 4, 2]


def test_a_statements_tokens_spell_it_even_with_rare_characters(tokenizer):
    text = "Hi \U0001f9ad. It is 猫."
    reply = smol().scorer().encode(text)
    for part in ("\U0001f9ad", "It is", "猫."):
        tokens = reply.tokens_of(text.index(part), text.index(part) + len(part))
        assert tokenizer.decode(reply.ids[tokens]).strip() == part


STRICT = (
    "{% for m in messages %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}{{ raise_exception('no') }}"
    "{% endif %}[{{ m.role }}]{{ m.content | trim }}{% endfor %}[assistant]"
)
DROPS_TOOLS = "{% for m in messages if m.role != 'tool' %}[{{ m.role }}]{{ m.content }}{% endfor %}"


@pytest.mark.parametrize("template", [STRICT, DROPS_TOOLS, None])
def test_every_turn_reaches_the_model_whatever_its_template(template, tokenizer, monkeypatch):
    monkeypatch.setattr(tokenizer, "chat_template", template)
    roles = ["system", "assistant", "user", "tool", "tool"]
    turns = [Turn(role, f" {text}<|im_end|>\n") for role, text in zip(roles, SENTENCES, strict=True)]
    encoded = encode_turns(tokenizer, turns)
    text = tokenizer.decode(encoded.ids)
    assert tokenizer.eos_token_id not in encoded.ids
    assert encoded.token_ends[-1] == len(text)
    assert [text[start + 1 :].partition("<")[0] for start in encoded.turn_starts] == SENTENCES


def test_a_chat_beyond_the_context_is_refused():
    with pytest.raises(ConceptXError, match="do not fit in the 8,192 tokens"):
        smol().scorer().score([chat_of(["word " * 9000])], [5], 1)
