"""Language models behind one small protocol: a list of prompts in, a list of responses out."""

from conceptx_hub.llm.api import ChatAPI
from conceptx_hub.llm.local import LocalLLM
from conceptx_hub.llm.protocol import LLM, ChatModel, FunctionLLM

__all__ = ["LLM", "ChatAPI", "ChatModel", "LocalLLM", "load_llm"]


def load_llm(llm: LLM | str | None = None) -> ChatModel:
    """Return a chat model for a Hub id, a folder or a function; with None, the default local model."""
    if isinstance(llm, ChatModel):
        return llm
    return FunctionLLM(llm) if callable(llm) else LocalLLM(llm)
