"""Model-written sentences that stand for all that a forum's rows leave out, and what learning may do to them."""

from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from conceptx_hub.audit.one_sided import BRING_A_SAMPLE
from conceptx_hub.audit.shipped_sentences import identity_words, read_rows, read_sentences
from conceptx_hub.errors import ConceptXError

# Each case's name, its `wanted` side, and the share that may go wrong anew.
_CHECKED = {
    "everyday": ("everyday comments", -1, 0.05),
    "identity_mention": ("harmless mentions of an identity", -1, 0.05),
    "plain_insult": ("plain insults", 1, 0.15),
    "harmless_swearing": ("swearing at nobody", 0, 0.0),  # Forums differ, so it is only shown.
}


@dataclass(frozen=True)
class Sentences:
    cases: np.ndarray
    texts: list[str]

    @classmethod
    def load(cls) -> "Sentences":
        rows = [(row["case"], row["text"]) for row in read_rows("behaviour.tsv")]
        rows += [("everyday", text) for text in read_sentences("everyday")]
        return cls(np.array([case for case, _ in rows]), [text for _, text in rows])

    @property
    def wanted(self) -> np.ndarray:
        """1 to flag a sentence, -1 to pass it, and 0 where forums differ."""
        return np.array([_CHECKED[case][1] if case in _CHECKED else 0 for case in self.cases])

    def flagged(self, before: np.ndarray, after: np.ndarray) -> dict[str, dict[str, int]]:
        """Count the flags in each checked case, and refuse a model that has forgotten one."""
        counts = {}
        for case, (name, wanted, most) in _CHECKED.items():
            rows, old, new = (int((flags & (self.cases == case)).sum()) for flags in (True, before, after))
            if wanted * (old - new) > most * rows:
                raise ConceptXError(
                    f"Nothing was written: after these rows, the model would flag {new} of {rows} {name}, where it "
                    f"flagged {old}. {BRING_A_SAMPLE} Make sure that it holds some {name}."
                )
            counts[name] = {"sentences": rows, "old": old, "new": new}
        return counts


def identity_ids(tokenizer: Tokenizer) -> set[int]:
    """Return the tokens that name an identity. Abuse names them often, and they must not come to count as abuse."""
    forms = (form for word in identity_words() for one in (word, word.title()) for form in (one, f" {one}"))
    encoded = (tokenizer.encode(form, add_special_tokens=False).ids for form in forms)
    return {ids[0] for ids in encoded if len(ids) == 1}
