"""An LLM and an embedder that do no work twice. The LLM remembers across runs."""

from collections.abc import Sequence

import numpy as np

from conceptx_hub.llm import ChatModel
from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.llm.protocol import Report
from conceptx_hub.llm.store import ResponseStore, fingerprint

CHUNK = 128


class RecordedLLM(ChatModel):
    """Saves each chunk of responses as it finishes. Every prompt is put into `frame`, at its `{}`."""

    def __init__(self, llm: ChatModel, store: ResponseStore, frame: str = "{}") -> None:
        self.llm, self.store, self.frame, self.name = llm, store, frame, llm.name

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        settings = (self.name, getattr(self.llm, "precision", None), system, max_new_tokens)
        keys = {framed: fingerprint(*settings, framed) for framed in map(self.frame.format, prompts)}
        missing = [prompt for prompt, key in keys.items() if key not in self.store.responses]
        for start in range(0, len(missing), CHUNK):
            report(len(keys) - len(missing) + start)
            chunk = missing[start : start + CHUNK]
            for prompt, response in zip(
                chunk, self.llm(chunk, system=system, max_new_tokens=max_new_tokens), strict=True
            ):
                self.store.add(keys[prompt], response)
        return [self.store.responses[key] for key in keys.values()]


class RememberingEmbedder:
    """Embeds each text once, since several methods score the same responses."""

    def __init__(self, embedder: Embed) -> None:
        self._embedder = embedder
        self._vectors: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(missing, self._embedder(missing), strict=True))
        return np.stack([self._vectors[text] for text in texts])
