"""Send each text to a model that reads its language."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import MULTILINGUAL
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.text.language import Language, has_foreign_sentence, language_of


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
        policy = main.policy and main.policy.for_another_model()
        return cls(main, ToxicityExplainer(ToxicityExplainer.from_pretrained(other, **options).scorer, policy))

    @property
    def languages(self) -> list[str]:
        return (self.other or self.main).scorer.manifest.languages

    def _reader_for(self, text: str, language: Language) -> ToxicityExplainer:
        # A calibrated rate of false alarms, or a forum's slang, holds only if its model reads short comments too.
        keeps_unsure = bool((self.main.policy and self.main.policy.calibration) or self.main.scorer.manifest.learned)
        may_be_english = language.code == "en" or (keeps_unsure and not language.foreign)
        return self.main if may_be_english and not has_foreign_sentence(text) else self.other or self.main

    def reader_of(self, result: ToxicityResult) -> ToxicityExplainer:
        """Return the model that gave a result."""
        return self.other if self.other and result.fingerprint == self.other.fingerprint else self.main

    def reader_of_most(self, texts: Sequence[str]) -> ToxicityExplainer:
        """Choose one model for a whole file: `main`, unless it cannot read a tenth of the texts."""
        if self.other and 10 * sum(language_of(text).foreign for text in texts) > len(texts):
            return self.other
        return self.main

    def explain(self, texts: Sequence[str]) -> list[ToxicityResult]:
        if not self.other:
            return self.main.explain(texts)
        languages, results = list(map(language_of, texts)), {}
        readers = list(map(self._reader_for, texts, languages))
        for reader in (self.main, self.other):
            rows = [row for row, its in enumerate(readers) if its is reader]
            for row, reading in zip(rows, reader.scorer.read([texts[row] for row in rows]), strict=True):
                results[row] = reader.result_of(reading, language=languages[row])
        return [results[row] for row in range(len(texts))]
