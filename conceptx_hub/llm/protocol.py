"""What the rest of the package asks of a language model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from conceptx_hub.errors import ConceptXError

LLM = Callable[[list[str]], list[str]]
OnProgress = Callable[[int, int], object]
"""Called with (done, total) as responses come in. It may raise to cancel the work."""

Report = Callable[[int], object]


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
        if max_new_tokens < 1:
            raise ConceptXError(f"max_new_tokens must be at least 1, not {max_new_tokens}.")
        distinct = list(dict.fromkeys(prompts))
        if not distinct:
            return []

        def report(done: int) -> None:
            if on_progress:
                on_progress(done, len(distinct))

        report(0)
        responses = dict(zip(distinct, self._respond(distinct, system, max_new_tokens, report), strict=True))
        report(len(distinct))
        return [responses[prompt] for prompt in prompts]

    @abstractmethod
    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        """Answer distinct prompts, calling `report` with the number done so far."""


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
        return list(responses)
