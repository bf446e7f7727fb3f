"""Random models with a vocabulary of bytes, which take milliseconds to make."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from conceptx_hub.llm import LocalLLM

SIZES = {"vocab_size": 272, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 4, "eos_token_id": 256, "pad_token_id": 256}


def byte_tokenizer(template, controls=()):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(["<|end|>", *controls])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|end|>", chat_template=template)


def tiny_llm(folder, tokenizer, family="Llama", **options):
    """Return a model as ConceptX runs it, and as transformers does."""
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**SIZES, **options)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.4)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return LocalLLM(folder, precision="fp32", device="cpu"), model
