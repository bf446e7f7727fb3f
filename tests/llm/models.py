"""Real models, each loaded once for the whole test session."""

from functools import cache

from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.llm.local import CPU_MODEL


@cache
def smol(precision="auto"):
    return LocalLLM(CPU_MODEL, precision=precision, device="cpu")


@cache
def embedder():
    return Embedder(device="cpu")


class Echo:
    """An LLM function that repeats its prompts, and remembers them."""

    def __init__(self):
        self.asked = []

    def __call__(self, prompts):
        self.asked += prompts
        return list(prompts)
