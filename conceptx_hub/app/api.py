"""The routes `/toxicity`, `/explain`, `/steer` and `/trace`. Their docstrings are what API clients read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, cast

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving.checks import checked_edit, checked_plan, checked_texts, checked_trace
from conceptx_hub.errors import ConceptXError
from conceptx_hub.json_forms import json_type
from conceptx_hub.prompts.results import Coalition, Explanation, Steering
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.tracing.results import Trace

Kind = Literal["remove", "neutral", "antonym"]
Unit = Literal["concept", "word", "sentence"]
# Gradio writes the replies' schemas from these.
Verdict: Any = json_type(ToxicityResult, "Toxicity", model=str)
Explained: Any = json_type(Explanation, total=False, main_concept=str | None, coalitions=list[Coalition])
Steered: Any = json_type(Steering)
Traced: Any = json_type(Trace)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ConceptXError as error:
        # Not printed, since the message may quote the visitor's text.
        raise gr.Error(str(error), title="Refused", print_exception=False) from None


def add_routes(engine: Engine) -> None:
    """Add the routes to the page that is being built."""

    def toxicity(texts: list[str]) -> list[Verdict]:
        """Score comments for toxicity, with the concepts (kinds of abuse) and words behind each verdict.

        Args:
            texts: The comments. The results come in the same order, each naming its model. Over 5,000 characters
                in all are scored as an uploaded file is, by one model.
        """
        results = engine.score(texts).result() if checked_texts(texts) else []
        return [result.to_dict() | {"model": result.model} for result in results]

    def explain(
        prompt: str,
        aspect: str | None = None,
        reference: str | None = None,
        replace: Kind = "remove",
        budget: int = 64,
        max_new_tokens: int = 48,
        seed: int = 0,
        evidence: bool = False,
        unit: Unit = "concept",
        question: str | None = None,
    ) -> Explained:
        """Give each concept (a word, by default) of a prompt a Shapley value for its part in the LLM's response.

        Args:
            prompt: The prompt to explain.
            aspect: A word to compare the responses with. By default they are compared with the original response.
            reference: A text to compare the responses with, in place of an aspect.
            replace: What stands in for a concept that is left out.
            budget: The most responses to generate.
            max_new_tokens: The length of each response.
            seed: Picks the coalitions when the budget does not cover them all.
            evidence: Also return every coalition's response.
            unit: What gets a value: each concept (a content word or a negation), word or sentence.
            question: A user's message, which stays fixed. The prompt is then scored as the system prompt.
        """
        if not isinstance(evidence, bool):
            raise ConceptXError("evidence must be true or false.")
        plan = checked_plan(prompt, aspect, reference, replace, budget, max_new_tokens, seed, unit, question)
        return engine.explain(plan).result().to_dict(evidence=evidence)

    def steer(
        prompt: str,
        aspect: str | None = None,
        reference: str | None = None,
        replace: Kind = "remove",
        budget: int = 64,
        max_new_tokens: int = 48,
        seed: int = 0,
        edit: Kind | None = None,
        to: str | None = None,
        unit: Unit = "concept",
        question: str | None = None,
    ) -> Steered:
        """Edit a prompt's most influential concept (a word, by default), and compare the responses before and after.

        Args:
            prompt: The prompt to steer.
            aspect: A word to compare the responses with. By default they are compared with the original response.
            reference: A text to compare the responses with, in place of an aspect.
            replace: What stands in for a concept that is left out.
            budget: The most responses to generate for the explanation. Steering takes at most one more.
            max_new_tokens: The length of each response.
            seed: Picks the coalitions when the budget does not cover them all.
            edit: The edit to make. By default it is the same as replace.
            to: Your own text to put in the concept's place, in place of an edit.
            unit: What gets a value: each concept (a content word or a negation), word or sentence.
            question: A user's message, which stays fixed. The prompt is then scored as the system prompt.
        """
        change = checked_edit(edit, to, unit)
        plan = checked_plan(prompt, aspect, reference, replace, budget, max_new_tokens, seed, unit, question)
        return engine.steer(plan, *change).result().to_dict()

    def trace(
        messages: list[dict[str, Any]],
        response: str | None = None,
        statement: str | None = None,
        max_new_tokens: int = 128,
        evidence: list[str] | None = None,
    ) -> Traced:
        """Find the sentences of a chat that a reply, or one statement of it, comes from.

        Args:
            messages: The chat, in OpenAI's format.
            response: The reply. By default it is a last message from the assistant, or else the LLM writes one.
            statement: A part of the reply to trace, in place of all of it.
            max_new_tokens: The longest reply that the LLM writes.
            evidence: The roles that can support a claim. By default: system, tool, and pasted passages.
        """
        chat = json.loads(cast(str, messages))  # As `request_checks` passes it on.
        [traced] = engine.trace(checked_trace(chat, response, statement, max_new_tokens, evidence=evidence)).result()
        return traced.to_dict()

    for route in (toxicity, explain, steer, trace):
        gr.api(_refusing()(route), api_name=route.__name__)
