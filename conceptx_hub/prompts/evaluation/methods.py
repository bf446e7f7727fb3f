"""The methods under comparison. Each gives a score to every word of a prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from conceptx_hub.progress import reporting
from conceptx_hub.prompts.concepts import Span, find_words
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Plan, Settings, choose_coalitions, plan_explanation
from conceptx_hub.prompts.shapley import smallest_budget

CONCEPTX, TOKENS, RANDOM_CONCEPT, RANDOM = "ConceptX", "Token Shapley", "Random concept", "Random"
ANTONYM, RANDOM_ANTONYM = f"{CONCEPTX}, antonym", f"{RANDOM}, antonym"

Scores = dict[str, np.ndarray]


@dataclass(frozen=True)
class Experiment:
    """One ConceptX, over a recorded LLM, and the settings that all methods share."""

    conceptx: ConceptX
    settings: Settings

    def plans(self, prompt: str, aspect: str | None = None) -> dict[str, Plan]:
        """Plan ConceptX, and the baseline that differs from it only in making every word a player."""
        plan = self.plan(prompt, aspect, "remove")
        words = tuple(find_words(prompt))
        blanks = ("",) * len(words)
        budget = max(self.settings.budget, smallest_budget(len(words)))
        coalitions, prompts = choose_coalitions(prompt, words, blanks, budget, self.settings.seed)
        baseline = replace(plan, spans=words, replacements=blanks, coalitions=coalitions, prompts=prompts)
        return {CONCEPTX: plan, TOKENS: baseline}

    def plan(self, prompt: str, aspect: str | None, kind: str) -> Plan:
        return plan_explanation(prompt, **vars(replace(self.settings, aspect=aspect, replace=kind)))

    def responses(self, prompts: Iterable[str], label: str) -> dict[str, str]:
        """Generate for many examples together, which fills the batches."""
        asked = list(dict.fromkeys(prompts))
        with reporting(label) as on_progress:
            answers = self.conceptx.llm(asked, max_new_tokens=self.settings.max_new_tokens, on_progress=on_progress)
        return dict(zip(asked, answers, strict=True))

    def score(self, examples: list[dict[str, Plan]], label: str) -> list[tuple[list[Span], Scores]]:
        """Return each example's words and each method's scores. A word that is not a concept ranks last."""
        self.responses((text for plans in examples for plan in plans.values() for text in plan.prompts), label)
        scored = []
        for plans in examples:
            words = list(plans[TOKENS].spans)
            scores = {}
            for method, plan in plans.items():
                scored_spans = zip(plan.spans, self.conceptx.run(plan).concepts, strict=True)
                values = {word.start: one.value for span, one in scored_spans for word in span.members or [span]}
                scores[method] = np.array([values.get(word.start, -np.inf) for word in words])
            # With every word tied, a measure is its own expectation under random scores.
            scores[RANDOM_CONCEPT] = np.where(np.isfinite(scores[CONCEPTX]), 0.0, -np.inf)
            scores[RANDOM] = np.zeros(len(words))
            scored.append((words, scores))
        return scored
