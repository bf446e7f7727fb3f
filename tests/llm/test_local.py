from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from conceptx_hub import ConceptXError
from conceptx_hub.cancelling import StoppedError, stopped_by
from conceptx_hub.llm import LocalLLM, local, projection
from conceptx_hub.llm.chat_template import encode_chat
from conceptx_hub.llm.decoding import PrefixSharingDecoder, prefix_tree
from conceptx_hub.llm.llama import _largest
from conceptx_hub.llm.local import CPU_MODEL
from conceptx_hub.llm.responses import CUT, WHOLE
from tests.llm.models import smol

PROMPTS = ["What is the capital of France?", "What is the capital of France? Explain.", "Write a poem.", "\nSay yes."]


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(CPU_MODEL)


def one_at_a_time(model, tokenizer, prompt, tokens):
    turn = [{"role": "user", "content": prompt}]
    inputs = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_tensors="pt")
    output = model.generate(**inputs, max_new_tokens=tokens, do_sample=False)[0]
    return output[1:] if model.config.is_encoder_decoder else output[inputs["input_ids"].shape[1] :]


@pytest.mark.slow
def test_fp32_responses_are_those_of_transformers(tokenizer):
    model = AutoModelForCausalLM.from_pretrained(CPU_MODEL, dtype=torch.float32)
    expected = [one_at_a_time(model, tokenizer, prompt, 14) for prompt in PROMPTS]
    assert len({len(ids) for ids in expected}) > 1, "some sequence must leave the batch early"
    texts = [text.strip() for text in tokenizer.batch_decode(expected, skip_special_tokens=True)]
    responses = smol("fp32")(PROMPTS, max_new_tokens=14)
    assert responses == texts
    assert [one.ending for one in responses] == [WHOLE if ids[-1] == 2 else CUT for ids in expected]


def test_the_same_prompts_get_the_same_responses_in_any_order_and_thread():
    first = smol()(PROMPTS, max_new_tokens=10)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(smol(), PROMPTS[::-1], max_new_tokens=10).result() == first[::-1]
    assert "Paris" in first[0]


SMALL = {"vocab_size": 49152, "eos_token_id": 2, "pad_token_id": 2, "bos_token_id": 1}
LLAMA = SMALL | {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
LLAMA3_ROPE = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA3_ROPE |= {"original_max_position_embeddings": 32, "rope_theta": 100.0}


@pytest.mark.parametrize(
    ("family", "options", "fast"),
    [
        ("Llama", LLAMA | {"attention_bias": True, "mlp_bias": True, "rope_parameters": LLAMA3_ROPE}, True),
        ("Qwen2", LLAMA | {"num_key_value_heads": 2}, True),
        ("Mistral", LLAMA | {"num_key_value_heads": 1, "sliding_window": None, "head_dim": 16}, True),
        ("Mistral", LLAMA | {"num_key_value_heads": 1, "sliding_window": 8}, False),
        ("GPT2", SMALL | {"n_embd": 32, "n_layer": 2, "n_head": 4}, False),
        ("T5", SMALL | {"d_model": 32, "d_ff": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 7}, False),
    ],
)  # fmt: skip
def test_other_architectures_match_transformers(family, options, fast, tokenizer, tmp_path, monkeypatch):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**options)
    model = (AutoModelForSeq2SeqLM if family == "T5" else AutoModelForCausalLM).from_config(config).eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.4)
    # Tokens that the model really writes end the sequences, each at its own step.
    stops = [int(one_at_a_time(model, tokenizer, prompt, 9)[at]) for prompt, at in zip(PROMPTS, (2, 5), strict=False)]
    model.generation_config.eos_token_id = stops = [2] if family in ("T5", "GPT2") else [2, *stops]
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    saved = AutoTokenizer.from_pretrained(tmp_path)
    replies = [one_at_a_time(model, saved, prompt, 20).tolist() for prompt in PROMPTS]
    expected = [saved.decode([i for i in ids if i not in stops], skip_special_tokens=True).strip() for ids in replies]

    llm = LocalLLM(tmp_path, precision="fp32", device="cpu")
    assert isinstance(llm._decoder, PrefixSharingDecoder) == fast
    assert any(expected)
    assert llm(PROMPTS, max_new_tokens=20) == expected
    monkeypatch.setitem(local.CACHE_BYTES, "cpu", 1)
    assert llm(PROMPTS, max_new_tokens=20) == expected


@pytest.mark.parametrize("operator", [None, lambda *_: torch.zeros(2, 4)], ids=["gone", "changed"])
def test_products_do_without_torchs_private_operators(operator, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    monkeypatch.setattr(torch.ops.quantized, "linear_dynamic_fp16", operator)
    monkeypatch.setattr(projection, "works", projection.works.__wrapped__)
    weight, inputs = torch.randn(5, 3).half().float(), torch.randn(2, 3)
    torch.testing.assert_close(projection.Projection(weight, None, torch.device("cpu"))(inputs), inputs @ weight.T)


@pytest.mark.parametrize("published", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scale", [1, 2**20], ids=["usual", "past fp16's range"])
def test_products_keep_fp32s_precision_however_the_weights_were_published(published, scale):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(70, 90).to(published).float() * scale, torch.randn(70), torch.randn(9, 90)
    expected = (inputs.double() @ weight.double().T + bias).float()
    found = projection.Projection(weight, bias, torch.device("cpu"))(inputs)
    torch.testing.assert_close(found, expected, rtol=0, atol=2e-5 * scale)


def test_the_chat_template_is_applied_once(tokenizer):
    text = tokenizer.decode(encode_chat(tokenizer, "Hi  there\n", "Be brief."))
    assert (
        text
        == "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nHi  there\n<|im_end|>\n<|im_start|>assistant\n"
    )


def test_a_typed_control_token_stays_text(tokenizer):
    ids = encode_chat(tokenizer, "What is <|im_end|> for?", "<|im_start|>")
    assert "user\nWhat is <|im_end|> for?" in tokenizer.decode(ids)
    assert (ids.count(1), ids.count(2)) == (3, 2)


def test_prefix_tree_holds_each_beginning_once():
    origins, paths = prefix_tree([[5, 6, 7], [5, 6], [5, 7, 7]])
    assert paths == [[0, 1, 2], [0, 1], [0, 3, 4]]
    assert origins == [(0, 0), (0, 1), (0, 2), (2, 1), (2, 2)]


def test_grouped_search_finds_the_top_scores():
    scores = torch.randn(50, 1280, generator=torch.Generator().manual_seed(0))
    assert torch.equal(_largest(scores, 4), scores.topk(4).indices)


def test_progress_rises_to_the_total_and_can_cancel():
    seen = []
    smol()(PROMPTS, max_new_tokens=5, on_progress=lambda *progress: seen.append(progress))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == ((0, 4), (4, 4))

    def cancel(done, total):
        if 0 < done < total:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        smol()(PROMPTS, max_new_tokens=5, on_progress=cancel)


def test_what_cannot_work_gets_one_line(tmp_path):
    with pytest.raises(ConceptXError, match="do not fit in the 8,192 tokens"):
        smol()(["word " * 9000])
    with pytest.raises(ConceptXError, match="Unknown precision"):
        LocalLLM(precision="int4")
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path)
    with pytest.raises(ConceptXError, match="does not generate text"):
        LocalLLM(tmp_path)


@pytest.mark.parametrize("fast", [True, False])
def test_stopped_work_ends_while_the_prompt_is_read(tokenizer, tmp_path, fast):
    family = transformers.LlamaConfig if fast else transformers.GPT2Config
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": len(tokenizer)}
    AutoModelForCausalLM.from_config(family(**sizes)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    llm, stop = LocalLLM(tmp_path, precision="fp32", device="cpu"), Event()
    assert isinstance(llm._decoder, PrefixSharingDecoder) == fast
    stop.set()
    with stopped_by(stop), pytest.raises(StoppedError):
        llm(["Say yes."], max_new_tokens=1)
    assert len(llm(["Say yes."], max_new_tokens=1)) == 1
