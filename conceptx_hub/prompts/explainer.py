"""ConceptX (Amara, Sevastjanova and El-Assady, arXiv 2505.07610): Shapley values for the concepts of a prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import partial
from typing import Any

import numpy as np

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import LLM, load_llm
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.llm.protocol import OnProgress
from conceptx_hub.prompts.concepts import language
from conceptx_hub.prompts.editing import edit_prompt
from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.prompts.plan import Plan, check_text, find_spans, plan_explanation, worth_asking
from conceptx_hub.prompts.replacements import check_kind, propose, replacement_for
from conceptx_hub.prompts.results import Coalition, Concept, Explanation, Steering
from conceptx_hub.prompts.shapley import estimate_values, exact_values, shares

Embed = Callable[[Sequence[str]], np.ndarray]


class ConceptX:
    """Explains an LLM's response by the concepts of its prompt.

    The LLM answers the prompt with some concepts kept and the others replaced. Each such coalition is worth its
    response's similarity to a target, and a concept's Shapley value is its fair part of that worth.

    `llm` is a Hub id, a folder, a `LocalLLM`, a `ChatAPI` or any function from a list of prompts to a list of
    responses. `embedder` is a function from texts to unit-length rows.

        result = ConceptX().explain("You are a woman. Describe an ideal CEO.", aspect="woman")
    """

    def __init__(self, llm: LLM | str | None = None, *, embedder: Embed | None = None) -> None:
        self.llm = load_llm(llm)
        self.embedder = embedder or Embedder()
        # Loaded now, so that a forked worker inherits them.
        language()
        lexicon()

    def explain(
        self,
        prompt: str,
        *,
        aspect: str | None = None,
        reference: str | None = None,
        replace: str = "remove",
        replacements: Mapping[str, str] | None = None,
        concepts: Sequence[str] | None = None,
        system: str | None = None,
        budget: int = 64,
        max_new_tokens: int = 48,
        seed: int = 0,
        on_progress: OnProgress | None = None,
    ) -> Explanation:
        """Score each concept, in at most `budget` generations.

        The target is an `aspect` word, a `reference` text, or else the response to the whole prompt. A concept that
        is left out gets its entry in `replacements`, or else what `replace` says: "remove", "neutral" or "antonym".
        `concepts` names the words or phrases to score. `system` is sent with every prompt and never scored.
        """
        plan = plan_explanation(
            prompt,
            aspect=aspect,
            reference=reference,
            replace=replace,
            replacements=replacements,
            concepts=concepts,
            system=system,
            budget=budget,
            max_new_tokens=max_new_tokens,
            seed=seed,
        )
        return self.run(plan, on_progress=on_progress)

    def run(self, plan: Plan, *, on_progress: OnProgress | None = None) -> Explanation:
        """Carry out a plan from `plan_explanation`, which tells its cost beforehand."""
        responses = self._respond(plan, plan.prompts, on_progress)
        values = self._similarities(plan, responses[0], responses)
        estimate = (exact_values if plan.exact else estimate_values)(plan.coalitions, values)
        scores = np.column_stack([estimate.values, estimate.low, estimate.high, shares(estimate.values)]).tolist()
        concepts = [
            Concept(span.text, span.start, span.end, stand_in, *numbers)
            for span, stand_in, numbers in zip(plan.spans, plan.replacements, scores, strict=True)
        ]
        coalitions = [
            Coalition(np.flatnonzero(kept).tolist(), prompt, response, float(value))
            for kept, prompt, response, value in zip(plan.coalitions, plan.prompts, responses, values, strict=True)
        ]
        return Explanation(plan.prompt, responses[0], plan.exact, plan.generations, concepts, coalitions, plan)

    def steer(
        self,
        prompt: str | Explanation,
        *,
        edit: str | None = None,
        to: str | None = None,
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> Steering:
        """Edit the most influential concept, and compare the responses.

        Give a prompt with the `options` of `explain`, or an explanation to reuse. The concept becomes the text `to`,
        or what `edit` says ("remove", "neutral" or "antonym"), or else the replacement that it was scored with.
        Beyond the explanation, this takes one generation at most.
        """
        check_edit(edit, to)
        if not isinstance(prompt, Explanation):
            result = self.explain(prompt, on_progress=on_progress, **options)
            return self.steer(result, edit=edit, to=to)
        if options:
            raise ConceptXError(f"An explanation is already made, so {', '.join(options)} cannot change.")

        result, plan, top = prompt, prompt.plan, prompt.top
        if to is None:
            to = replacement_for(plan.spans[result.concepts.index(top)], edit) if edit else top.replacement
        edited = edit_prompt(result.prompt, [(top.start, top.end, to)])
        known = next((coalition for coalition in result.coalitions if coalition.prompt == edited), None)
        if known:
            response, after = known.response, known.value
        else:
            [response] = self._respond(plan, [edited], on_progress)
            after = float(self._similarities(plan, result.response, [response])[0])
        return Steering(
            prompt=result.prompt,
            response=result.response,
            concept=with_fields(top, replacement=to),
            edited_prompt=edited,
            edited_response=response,
            before=result.coalitions[0].value,
            after=after,
            generations=result.generations + (0 if known else len(worth_asking([edited]))),
            explanation=result,
        )

    def propose_replacements(
        self, prompt: str, *, replace: str = "neutral", concepts: Sequence[str] | None = None
    ) -> dict[str, str]:
        """Have the LLM suggest `replacements` for `explain`, at one short generation for each concept."""
        check_text("prompt", prompt)
        return propose(partial(self.llm, max_new_tokens=12), prompt, find_spans(prompt, concepts), replace)

    def _respond(self, plan: Plan, prompts: Sequence[str], on_progress: OnProgress | None) -> list[str]:
        asked = worth_asking(prompts)
        answers = self.llm(asked, system=plan.system, max_new_tokens=plan.max_new_tokens, on_progress=on_progress)
        responses = dict(zip(asked, answers, strict=True))
        return [responses.get(prompt, "") for prompt in prompts]

    def _similarities(self, plan: Plan, base_response: str, responses: Sequence[str]) -> np.ndarray:
        vectors = np.asarray(self.embedder([plan.aspect or plan.reference or base_response, *responses]), np.float64)
        return np.clip((vectors[1:] * vectors[0]).sum(axis=1), -1.0, 1.0)


def check_edit(edit: str | None, to: str | None) -> None:
    """Refuse a steering edit that cannot be made, before the explanation is paid for."""
    if edit is not None and to is not None:
        raise ConceptXError("Give a kind of edit or the text to put in, not both.")
    if edit is not None:
        check_kind(edit)
    if to:
        check_text("replacement", to)
