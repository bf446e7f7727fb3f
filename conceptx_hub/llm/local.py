"""A transformers model on this machine, decoded greedily in batches."""

import json
import math
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.installation import require
from conceptx_hub.llm.chat_template import control_tokens, encode_chat, encode_turns
from conceptx_hub.llm.messages import Chat, as_turn
from conceptx_hub.llm.protocol import ChatModel, Report, RequestError
from conceptx_hub.llm.responses import CUT, WHOLE, Response, no_answer, opens_thinking, without_thinking

if TYPE_CHECKING:
    from conceptx_hub.llm.reply_scorer import ReplyScorer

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
        require("torch", "transformers")
        import torch

        from conceptx_hub.devices import best_device, has_fast_bf16
        from conceptx_hub.llm.decoding import PrefixSharingDecoder, TransformersDecoder
        from conceptx_hub.llm.llama import is_plain_llama

        self.device = torch.device(device) if device else best_device()
        self.name = str(model if model is not None else GPU_MODEL if self.device.type == "cuda" else CPU_MODEL)
        self.precision = precision if precision != "auto" else "bf16" if has_fast_bf16(self.device) else "fp32"
        self._tokenizer, network = _load(self.name, torch.bfloat16 if self.precision == "bf16" else torch.float32)
        self._context = getattr(network.config.get_text_config(), "max_position_embeddings", None) or math.inf
        ends = network.generation_config.eos_token_id
        stops = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id} - {None}
        # Apple's GPUs lack some of the complex arithmetic that the fast decoder uses.
        fast = is_plain_llama(network.config) and self.device.type != "mps"
        self._decoder = (PrefixSharingDecoder if fast else TransformersDecoder)(network, stops, self.device)
        self.can_score = not network.config.is_encoder_decoder and self._tokenizer.is_fast

    def scorer(self) -> "ReplyScorer":
        """Return what tells the likelihood of a given reply. It shares this model's weights."""
        from conceptx_hub.llm.decoding import PrefixSharingDecoder
        from conceptx_hub.llm.likelihood import LlamaReader, TransformersReader
        from conceptx_hub.llm.reply_scorer import ReplyScorer

        if not self.can_score:
            raise ConceptXError(f"'{self.name}' cannot score a reply; that takes a causal model and a fast tokenizer.")
        if isinstance(self._decoder, PrefixSharingDecoder):
            return ReplyScorer(LlamaReader(self._decoder.model, self.device), self._tokenizer, self._check_length)
        return ReplyScorer(TransformersReader(self._decoder.network, self.device), self._tokenizer, self._check_length)

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        encoded = [self._encode(prompt, system, max_new_tokens) for prompt in prompts]
        # The template's opening and the system prompt: what any other prompt would begin with too.
        others = [self._encode(prompt, system, 0) for prompt in ("a", "?")]
        return self._generate(encoded, _shared_length([*encoded, *others]), max_new_tokens, report)

    def _reply(self, chats: list[Chat], max_new_tokens: int, report: Report) -> list[str]:
        encoded = [encode_turns(self._tokenizer, [as_turn(message) for message in chat]).ids for chat in chats]
        self._check_length("chat", max(map(len, encoded)), max_new_tokens)
        return self._generate(encoded, _shared_length(encoded), max_new_tokens, report)

    def _generate(self, encoded: list[list[int]], shared: int, max_new_tokens: int, report: Report) -> list[str]:
        # Sorted, prompts that begin alike share a batch, and the order they came in changes nothing.
        order = sorted(range(len(encoded)), key=encoded.__getitem__)
        row_bytes = (max(map(len, encoded)) + max_new_tokens) * self._decoder.bytes_per_token
        fitting = CACHE_BYTES.get(self.device.type, CACHE_BYTES["cpu"]) // row_bytes
        batches = math.ceil(len(order) / max(1, min(MAX_BATCH, fitting)))
        size = math.ceil(len(order) / batches)
        responses = [""] * len(encoded)
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            replies = self._decoder.generate(
                [encoded[row] for row in rows],
                shared,
                max_new_tokens,
                lambda done, start=start: report(start + done),  # type: ignore[misc]
            )
            for row, reply in zip(rows, replies, strict=True):
                responses[row] = self._decode(encoded[row], reply, max_new_tokens)
        return responses

    def _decode(self, prompt: list[int], reply: list[int], max_new_tokens: int) -> Response:
        ending = CUT if len(reply) == max_new_tokens else WHOLE
        # The marks around reasoning may be special tokens, so those go last.
        written = self._tokenizer.decode(reply)
        if ending == CUT and self._tokenizer.chat_template and opens_thinking(self._tokenizer.decode(prompt[-8:])):
            written = "<think>" + written.removeprefix("<think>")
        answer = without_thinking(written)
        if answer == written:
            return Response(self._tokenizer.decode(reply, skip_special_tokens=True).strip(), ending)
        for control in control_tokens(self._tokenizer):
            answer = answer.replace(control, "")
        if not answer.strip():
            raise ConceptXError(f"'{self.name}' {no_answer(max_new_tokens)}.")
        return Response(answer.strip(), ending)

    def _encode(self, prompt: str, system: str | None, max_new_tokens: int) -> list[int]:
        ids = encode_chat(self._tokenizer, prompt, system)
        if not ids:
            raise ConceptXError(f"'{self.name}' cannot answer an empty prompt.")
        self._check_length("prompt", len(ids), max_new_tokens)
        return ids

    def _check_length(self, kind: str, tokens: int, response_tokens: int) -> None:
        if tokens + response_tokens > self._context:
            raise RequestError(
                f"The {kind} ({tokens:,} tokens) and its response ({response_tokens:,}) do not fit in the "
                f"{self._context:,} tokens that '{self.name}' can read. Shorten it, or name a model that reads more."
            )


def _shared_length(rows: list[list[int]]) -> int:
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*rows, strict=False)))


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


def continues_text(name: str | None) -> bool:
    """Say from its configuration alone whether a model is causal, as scoring a reply requires. The default is."""
    from huggingface_hub import hf_hub_download

    if name is None:
        return True
    with loading(name):
        config = Path(name, "config.json") if Path(name).is_dir() else Path(hf_hub_download(name, "config.json"))
        return not json.loads(config.read_bytes()).get("is_encoder_decoder")
