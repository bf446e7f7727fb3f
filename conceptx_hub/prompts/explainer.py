"""ConceptX (Amara, Sevastjanova and El-Assady, arXiv 2505.07610): Shapley values for the concepts of a prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace as with_fields
from functools import partial
from typing import Any

import numpy as np

from conceptx_hub.checks import check_text
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import LLM, LocalLLM, load_llm
from conceptx_hub.llm.embeddings import Embed, Embedder
from conceptx_hub.llm.messages import Chat
from conceptx_hub.llm.protocol import OnProgress
from conceptx_hub.prompts import views  # noqa: F401 (they register themselves)
from conceptx_hub.prompts.concepts import language
from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.prompts.plan import Plan, edited_prompt, find_spans, never_blank, plan_explanation
from conceptx_hub.prompts.removal import without
from conceptx_hub.prompts.replacements import check_kind, is_residue, lacking_antonyms, propose, replacement_for
from conceptx_hub.prompts.results import Coalition, Concept, Explanation, Steering
from conceptx_hub.prompts.shapley import estimate_values, exact_values, shares
from conceptx_hub.tracing.plan import REPLY_TOKENS, SHORTLIST, plan_trace
from conceptx_hub.tracing.results import Source, Trace
from conceptx_hub.tracing.tracer import Tracer


class ConceptX:
    """Explains an LLM's response by the concepts of its prompt, or traces it to the sentences of a chat.

    The LLM answers the prompt with some concepts kept and the others replaced. Each such coalition is worth its
    response's similarity to a target, and a concept's Shapley value is its fair part of that worth.

    `llm` is a Hub id, a folder, a `LocalLLM`, a `ChatAPI` or any function from a list of prompts to a list of
    responses. `embedder` is a function from texts to unit-length rows. `stand_in` is the local model that traces
    an API's replies; by default, SmolLM2.

        result = ConceptX().explain("You are a woman. Describe an ideal CEO.", aspect="woman")
    """

    def __init__(
        self, llm: LLM | str | None = None, *, embedder: Embed | None = None, stand_in: LocalLLM | str | None = None
    ) -> None:
        self.llm = load_llm(llm)
        self.embedder = embedder or Embedder()
        self.tracer = Tracer(self.llm, self.embedder, stand_in)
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
        unit: str = "concept",
        question: str | None = None,
        on_progress: OnProgress | None = None,
    ) -> Explanation:
        """Score each concept, in at most `budget` generations.

        The target is an `aspect` word, a `reference` text, or else the response to the whole prompt. A concept that
        is left out gets its entry in `replacements`, or else what `replace` says: "remove", "neutral" or "antonym".
        `concepts` names the words or phrases to score. `system` is sent with every prompt and never scored.

        `unit` is what gets a value: each "concept" (a content word or a negation), "word" or "sentence". With a
        `question`, the prompt is scored as the system prompt, and the question is the user's fixed message.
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
            unit=unit,
            question=question,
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
        A removed word takes along those that lean on it. Beyond the explanation, this takes one generation at most.
        """
        check_edit(edit, to, prompt.plan.unit if isinstance(prompt, Explanation) else options.get("unit", "concept"))
        if not isinstance(prompt, Explanation):
            result = self.explain(prompt, on_progress=on_progress, **options)
            return self.steer(result, edit=edit, to=to)
        if options:
            raise ConceptXError(f"An explanation is already made, so {', '.join(options)} cannot change.")

        result, plan, top = prompt, prompt.plan, prompt.top
        span, no_antonym = plan.spans[result.concepts.index(top)], []
        if to is None:
            to = replacement_for(span, edit) if edit else top.replacement
            if (plan.unit == "sentence" and edit) or is_residue(span, to):
                to = ""
            no_antonym = [
                word for word in lacking_antonyms([span]) if edit == "antonym" or (not edit and word in plan.no_antonym)
            ]
        if to or plan.unit == "sentence":
            edited, changed = edited_prompt(result.prompt, [(top.start, top.end, to)], plan.unit), top.text
        else:
            rest, changed = without(result.prompt, plan.words, span)
            edited = never_blank(rest)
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
            generations=result.generations + (0 if known else 1),
            no_antonym=no_antonym,
            changed=changed,
            explanation=result,
        )

    def propose_replacements(
        self, prompt: str, *, replace: str = "neutral", concepts: Sequence[str] | None = None
    ) -> dict[str, str]:
        """Have the LLM suggest `replacements` for `explain`, at one short generation for each concept."""
        check_text("prompt", prompt)
        return propose(partial(self.llm, max_new_tokens=12), prompt, find_spans(prompt, concepts), replace)

    def trace(
        self,
        messages: Chat,
        response: str | None = None,
        statement: str | None = None,
        *,
        sources: Mapping[str, str] | Sequence[str] | None = None,
        question: str | None = None,
        evidence: Sequence[str] | None = None,
        method: str | None = None,
        shortlist: int = SHORTLIST,
        max_new_tokens: int = REPLY_TOKENS,
        on_progress: OnProgress | None = None,
    ) -> Trace:
        """Find the sentences of a chat, in OpenAI's format, that a reply or one `statement` of it comes from.

        The reply is `response`, or else a last message from the assistant, or else the LLM writes one. `sources` names
        texts to score in place of sentences. The `question` stays in the chat and is not scored; it is found unless
        you give its text, or "" for none. `method` is "likelihood", "stand-in" or "generated". Every source is
        screened, and the likeliest `shortlist` are measured. Claims are checked against given documents and the
        `evidence`, which is by default ["system", "tool"] and the passages pasted into a user's turn.

            trace = ConceptX().trace(messages, response="You have 45 days. Returns are free.", statement="45 days")
        """
        plan = plan_trace(
            messages,
            response=response,
            statement=statement,
            sources=sources,
            question=question,
            evidence=evidence,
            method=method,
            shortlist=shortlist,
            max_new_tokens=max_new_tokens,
        )
        return self.tracer.run(plan, on_progress=on_progress)[0]

    def trace_sentences(
        self, messages: Chat, response: str | None = None, *, on_progress: OnProgress | None = None, **options: Any
    ) -> list[Trace]:
        """Trace each sentence of a reply, with the `options` of `trace`. The whole chat is read only once."""
        plan = plan_trace(messages, response=response, each_sentence=True, **options)
        return self.tracer.run(plan, on_progress=on_progress)

    def trace_words(
        self, trace: Trace, source: Source | None = None, *, on_progress: OnProgress | None = None
    ) -> Trace:
        """Add `words` to a trace: the value of each word of a source, by default the best one."""
        return self.tracer.words(trace, source, on_progress=on_progress)

    def prove(self, trace: Trace, *, top: int | None = None, on_progress: OnProgress | None = None) -> Trace:
        """Add a `proof` to a trace: the reply written again without its top sources, or without the best `top`."""
        return self.tracer.prove(trace, top, on_progress=on_progress)

    def _respond(self, plan: Plan, prompts: Sequence[str], on_progress: OnProgress | None) -> list[str]:
        if plan.question is not None:
            asked = {"role": "user", "content": plan.question}
            chats = [[{"role": "system", "content": prompt}, asked] for prompt in prompts]
            return self.llm.reply(chats, max_new_tokens=plan.max_new_tokens, on_progress=on_progress)
        return self.llm(
            prompts, system=plan.system or None, max_new_tokens=plan.max_new_tokens, on_progress=on_progress
        )

    def _similarities(self, plan: Plan, base_response: str, responses: Sequence[str]) -> np.ndarray:
        vectors = np.asarray(self.embedder([plan.aspect or plan.reference or base_response, *responses]), np.float64)
        return np.clip((vectors[1:] * vectors[0]).sum(axis=1), -1.0, 1.0)


def check_edit(edit: str | None, to: str | None, unit: str = "concept") -> None:
    """Refuse a steering edit that cannot be made, before the explanation is paid for."""
    if edit is not None and to is not None:
        raise ConceptXError("Give a kind of edit or the text to put in, not both.")
    if edit is not None:
        check_kind(edit, unit)
    if to:
        check_text("replacement", to)
