"""What the rest of the package asks of a language model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import Chat, as_turn, transcript
from conceptx_hub.llm.responses import without_thinking

MAX_NEW_TOKENS = 8192

LLM = Callable[[list[str]], list[str]]
OnProgress = Callable[[int, int], object]
"""Called with (done, total) as responses come in. It may raise to cancel the work."""

Report = Callable[[int], object]


class RequestError(ConceptXError):
    """A problem with one request, such as its length, that leaves the model fit for the next."""


class ChatModel(ABC):
    """An `LLM` that also takes a system prompt and a length limit, and reports its progress."""

    name: str

    def __call__(
        self,
        prompts: Sequence[str],
        *,
        system: str | None = None,
        max_new_tokens: int = 128,
        on_progress: OnProgress | None = None,
    ) -> list[str]:
        """Return one response for each prompt, in order. Identical prompts are generated once."""
        if isinstance(prompts, str):
            raise ConceptXError("An LLM takes a list of prompts, not one string.")
        return _once_each(
            prompts, lambda new, report: self._respond(new, system, max_new_tokens, report), max_new_tokens, on_progress
        )

    def reply(
        self, chats: Sequence[Chat], *, max_new_tokens: int = 128, on_progress: OnProgress | None = None
    ) -> list[str]:
        """Return the assistant's next message in each chat, in order. Identical chats are generated once."""
        return _once_each(
            chats, lambda new, report: self._reply(new, max_new_tokens, report), max_new_tokens, on_progress
        )

    def _reply(self, chats: list[Chat], max_new_tokens: int, report: Report) -> list[str]:
        """Answer distinct chats. A model that takes only prompts gets each as a transcript."""
        prompts = [transcript([as_turn(message) for message in chat]) for chat in chats]
        return self(prompts, max_new_tokens=max_new_tokens, on_progress=lambda done, _: report(done))

    @abstractmethod
    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        """Answer distinct prompts, calling `report` with the number done so far."""


def _once_each(
    requests: Sequence[Any],
    respond: Callable[[list[Any], Report], list[str]],
    max_new_tokens: int,
    on_progress: OnProgress | None,
) -> list[str]:
    if max_new_tokens < 1:
        raise ConceptXError(f"max_new_tokens must be at least 1, not {max_new_tokens}.")
    keys = list(map(repr, requests))
    distinct = dict(zip(keys, requests, strict=True))
    if not distinct:
        return []

    def report(done: int) -> None:
        if on_progress:
            on_progress(done, len(distinct))

    report(0)
    responses = dict(zip(distinct, respond(list(distinct.values()), report), strict=True))
    report(len(distinct))
    return [responses[key] for key in keys]


def with_system(prompt: str, system: str | None) -> str:
    """Put the system prompt first, for a model that has no place of its own for one."""
    return f"{system}\n\n{prompt}" if system else prompt


class FunctionLLM(ChatModel):
    """A user's function. It gets all prompts in one call, and decides the responses' length itself."""

    def __init__(self, function: LLM) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        responses = self.function([with_system(prompt, system) for prompt in prompts])
        if not isinstance(responses, list | tuple) or not all(isinstance(response, str) for response in responses):
            raise ConceptXError(f"The LLM function '{self.name}' must return a list of strings.")
        if len(responses) != len(prompts):
            raise ConceptXError(
                f"The LLM function '{self.name}' returned {len(responses)} responses for {len(prompts)} prompts."
            )
        answers = [without_thinking(response) for response in responses]
        if any(response.strip() and not answer for response, answer in zip(responses, answers, strict=True)):
            raise ConceptXError(
                f"The LLM function '{self.name}' returned reasoning and no answer; raise its model's token limit."
            )
        return answers
