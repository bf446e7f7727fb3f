"""A transformers model on this machine, decoded greedily in batches."""

import math
from itertools import takewhile
from pathlib import Path
from typing import Any

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.llm.protocol import ChatModel, Report

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPU_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
PRECISIONS = ("auto", "fp32", "bf16")
MAX_BATCH = 128
CACHE_BYTES = {"cpu": 2**29, "cuda": 2**32}


class LocalLLM(ChatModel):
    """A causal or sequence-to-sequence model from the Hub or a folder; by default SmolLM2, sized to the device.

    `precision="auto"` takes bf16 where the hardware has it. `"fp32"` gives the responses of transformers' own greedy
    decoding, more slowly.
    """

    def __init__(self, model: str | Path | None = None, *, precision: str = "auto", device: str | None = None) -> None:
        if precision not in PRECISIONS:
            raise ConceptXError(f"Unknown precision '{precision}'; choose from {', '.join(PRECISIONS)}.")
        import torch

        from conceptx_hub.llm.decoding import PrefixSharingDecoder, TransformersDecoder
        from conceptx_hub.llm.llama import is_plain_llama
        from conceptx_hub.llm.projection import has_fast_bf16

        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.name = str(model if model is not None else GPU_MODEL if self.device.type == "cuda" else CPU_MODEL)
        self.precision = precision if precision != "auto" else "bf16" if has_fast_bf16(self.device) else "fp32"
        self._tokenizer, network = _load(self.name, torch.bfloat16 if self.precision == "bf16" else torch.float32)
        self._context = getattr(network.config.get_text_config(), "max_position_embeddings", None) or math.inf
        ends = network.generation_config.eos_token_id
        stops = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None}
        decoder = PrefixSharingDecoder if is_plain_llama(network.config) else TransformersDecoder
        self._decoder = decoder(network, stops, self.device)

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        encoded = [self._encode(prompt, system, max_new_tokens) for prompt in prompts]
        # The template's opening and the system prompt: what any other prompt would begin with too.
        others = [self._encode(prompt, system, 0) for prompt in ("a", "?")]
        shared = sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*encoded, *others, strict=False)))
        # Sorted, prompts that begin alike share a batch, and the order they came in changes nothing.
        order = sorted(range(len(prompts)), key=encoded.__getitem__)
        row_bytes = (max(map(len, encoded)) + max_new_tokens) * self._decoder.bytes_per_token
        fitting = CACHE_BYTES.get(self.device.type, CACHE_BYTES["cpu"]) // row_bytes
        batches = math.ceil(len(order) / max(1, min(MAX_BATCH, fitting)))
        size = math.ceil(len(order) / batches)
        responses = [""] * len(prompts)
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            replies = self._decoder.generate(
                [encoded[row] for row in rows],
                shared,
                max_new_tokens,
                lambda done, start=start: report(start + done),  # type: ignore[misc]
            )
            for row, reply in zip(rows, replies, strict=True):
                responses[row] = self._tokenizer.decode(reply, skip_special_tokens=True).strip()
        return responses

    def _encode(self, prompt: str, system: str | None, max_new_tokens: int) -> list[int]:
        from conceptx_hub.llm.chat_template import encode_chat

        ids = encode_chat(self._tokenizer, prompt, system)
        if not ids:
            raise ConceptXError(f"'{self.name}' cannot answer an empty prompt.")
        if len(ids) + max_new_tokens > self._context:
            raise ConceptXError(
                f"The prompt ({len(ids):,} tokens) and its response ({max_new_tokens:,}) do not fit in the "
                f"{self._context:,} tokens that '{self.name}' can read."
            )
        return ids


def _load(name: str, dtype: Any) -> tuple[Any, Any]:
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        kinds = config.architectures or []
        if kinds and not any(kind.endswith(("CausalLM", "LMHeadModel", "ConditionalGeneration")) for kind in kinds):
            raise ConceptXError(f"'{name}' is a {kinds[0]}, which does not generate text; name a chat model.")
        family = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        network = family.from_pretrained(name, dtype=dtype, use_safetensors=True, trust_remote_code=False)
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False), network.eval()
