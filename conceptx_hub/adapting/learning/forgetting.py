"""Model-written sentences that stand for all that a forum's rows leave out, and what learning may do to them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from conceptx_hub.adapting.learning.regression import Features
from conceptx_hub.adapting.learning.tuning import Elsewhere
from conceptx_hub.audit.samples import BRING_A_SAMPLE
from conceptx_hub.audit.shipped_sentences import identity_words, read_rows, read_sentences
from conceptx_hub.data.cells import Row
from conceptx_hub.data.opening import open_table
from conceptx_hub.errors import ConceptXError

# Each case's name, its `wanted` side, and the share that may go wrong anew.
_CHECKED = {
    "everyday": ("everyday comments", -1, 0.05),
    "identity_mention": ("harmless mentions of an identity", -1, 0.05),
    "plain_insult": ("plain insults", 1, 0.15),
    "plain_threat": ("plain threats", 1, 0.0),
    "harmless_swearing": ("swearing at nobody", 0, 0.0),  # Forums differ, so it is only shown.
}
# `multilingual` was trained on those in other languages, so it is surer of them than of real abuse.
_ABUSE_LOST, _OTHER_ABUSE_LOST = 0.06, 0.04


def _rows_in(languages: Collection[str], name: str) -> list[Row]:
    return [row for row in open_table(Path(__file__).with_name(name)).rows() if row["lang"] in languages]


@dataclass(frozen=True)
class Sentences:
    cases: np.ndarray
    english: np.ndarray
    texts: list[str]

    @classmethod
    def load(cls, languages: Collection[str]) -> "Sentences":
        """Return the English ones, and those in a model's other languages."""
        rows = [(row["case"], "en", row["text"]) for row in read_rows("behaviour.tsv")]
        rows += [("everyday", "en", text) for text in read_sentences("everyday")]
        rows += [(row["case"], row["lang"], row["text"]) for row in _rows_in(languages, "sentences.tsv")]
        cases, codes, texts = zip(*rows, strict=True)
        return cls(np.array(cases), np.array(codes) == "en", list(texts))

    def groups(self, features: Features) -> list[Elsewhere]:
        """Split the sentences' features into English and any others, so that neither hides a loss in the other."""
        wanted = np.array([_CHECKED[case][1] if case in _CHECKED else 0 for case in self.cases])
        groups = ((self.english, _ABUSE_LOST), (~self.english, _OTHER_ABUSE_LOST))
        return [Elsewhere(features.select(rows), wanted[rows], lost) for rows, lost in groups if rows.any()]

    def _checked(self, before: np.ndarray, after: np.ndarray) -> Iterator[tuple[str, int, int, int, bool]]:
        """Yield each checked case's name, sentences, old and new flags, and whether too many went wrong anew."""
        for english, (case, (kind, wanted, most)) in product((True, False), _CHECKED.items()):
            name, among = kind + " in other languages" * (not english), (self.cases == case) & (self.english == english)
            rows, old, new = (int((flags & among).sum()) for flags in (True, before, after))
            if rows:
                yield name, rows, old, new, wanted * (old - new) > most * rows

    def forgotten(self, before: np.ndarray, after: np.ndarray) -> str | None:
        """Describe the first case that a model has forgotten."""
        for name, rows, old, new, lost in self._checked(before, after):
            if lost:
                return (
                    f"after these rows, the model would flag {new} of {rows} {name}, where it flagged {old}. "
                    f"{BRING_A_SAMPLE} Make sure that it holds some {name}."
                )
        return None

    def flagged(self, before: np.ndarray, after: np.ndarray) -> dict[str, dict[str, int]]:
        """Count the flags in each checked case, and refuse a model that has forgotten one."""
        if forgotten := self.forgotten(before, after):
            raise ConceptXError(f"Nothing was written: {forgotten}")
        cases = self._checked(before, after)
        return {name: {"sentences": rows, "old": old, "new": new} for name, rows, old, new, _ in cases}


def identity_ids(tokenizer: Tokenizer, languages: Collection[str]) -> set[int]:
    """Return every token of the words that name an identity. Abuse names them often, and they must not count as it."""
    words = identity_words().union(*(row["words"].split() for row in _rows_in(languages, "identity_words.tsv")))
    forms = (form for word in words for one in (word, word.title()) for form in (one, f" {one}"))
    return {token for form in forms for token in tokenizer.encode(form, add_special_tokens=False).ids}
