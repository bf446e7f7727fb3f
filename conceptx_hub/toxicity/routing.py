"""Send each text to a model that reads its language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import MULTILINGUAL
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.text.language import language_of


@dataclass(frozen=True)
class Router:
    """`main` reads English, and `other` the rest and whatever is too short to tell. Without one, `main` reads all."""

    main: ToxicityExplainer
    other: ToxicityExplainer | None = None

    @classmethod
    def beside(cls, main: ToxicityExplainer, other: str | Path = MULTILINGUAL, **options: Any) -> "Router":
        """Load a second model under the first one's policy, less any thresholds that were calibrated for the first."""
        if not english_only(main.scorer.manifest):
            return cls(main)
        policy = main.policy
        if policy and policy.calibration:
            policy = replace(policy, threshold=None, concept_thresholds={}, calibration={})
        return cls(main, ToxicityExplainer(ToxicityExplainer.from_pretrained(other, **options).scorer, policy))

    @property
    def languages(self) -> list[str]:
        return (self.other or self.main).scorer.manifest.languages

    def reader_of(self, language: str | None) -> ToxicityExplainer:
        return self.other if self.other and language != "en" else self.main

    def reader_of_most(self, texts: Sequence[str]) -> ToxicityExplainer:
        """Choose one model for a whole file: `main`, unless it cannot read a tenth of the texts."""
        mixed = self.other and 10 * sum(language_of(text).foreign for text in texts) > len(texts)
        return self.reader_of(None if mixed else "en")

    def explain(self, texts: Sequence[str]) -> list[ToxicityResult]:
        """Explain texts in order. `reader_of(result.language)` is the model that gave a result."""
        if not self.other:
            return self.main.explain(texts)
        languages, results = list(map(language_of, texts)), {}
        for reader in (self.main, self.other):
            rows = [row for row, language in enumerate(languages) if self.reader_of(language.code) is reader]
            for row, reading in zip(rows, reader.scorer.read([texts[row] for row in rows]), strict=True):
                results[row] = reader.result_of(reading, language=languages[row])
        return [results[row] for row in range(len(texts))]
