"""Build the augmented toxic set: the paper's toxic sentences without a word of a set, and kinds that balance them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from conceptx_hub.adapting.repair.pool import HeldOut, Sentence, as_table, load_pools
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, all_words, find_words, load_lexicons
from conceptx_hub.audit.shipped_sentences import FOLDER, identity_mentions, identity_words, read_sentences
from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.sources import find_split
from conceptx_hub.data.splits import Splits
from conceptx_hub.modelling.training.spelling import TRICKS, content_words, disguise

_WRITTEN = "model-written"
# Each kind's size, for one sentence of the paper's kind.
_SHARES = {
    "toxic_without_words": 1.0,
    "harmless_with_words": 0.6,
    "harmless_other": 0.4,
    "toxic_contrast": 0.25,
    "toxic_disguised": 0.4,
    "harmless_disguised": 0.2,
}
HUB_SOURCE = "google/civil_comments"


def written_sentences(rng: np.random.Generator) -> list[Sentence]:
    harmless = [*read_sentences("harmless_swearing"), *read_sentences("harmless_words"), *identity_mentions(rng)]
    return [
        *(Sentence(text, False, _WRITTEN) for text in harmless),
        *(Sentence(text, True, _WRITTEN) for text in read_sentences("rude")),
    ]


class Chooser:
    def __init__(self, size: int, held_out: HeldOut, rng: np.random.Generator) -> None:
        self.size, self.held_out, self.rng = size, held_out, rng
        self.chosen: dict[str, Sentence] = {}

    def candidates(self, kind: str, sentences: Iterable[Sentence], *, written_first: bool = True) -> list[Sentence]:
        """Return a shuffled handful, none of them near a held-out row."""
        listed = list(sentences)
        shuffled = [listed[at] for at in self.rng.permutation(len(listed))]
        if written_first:
            shuffled.sort(key=lambda sentence: sentence.is_mined)
        return self.held_out.unlike(shuffled[: 2 * self.wanted(kind) + 10])

    def wanted(self, kind: str) -> int:
        return round(_SHARES.get(kind, 1) * self.size)

    def add(self, kind: str, sentences: Iterable[Sentence]) -> None:
        fresh = {one.text: one for one in self.candidates(kind, (s for s in sentences if s.text not in self.chosen))}
        self.chosen |= {text: replace(fresh[text], kind=kind) for text in list(fresh)[: self.wanted(kind)]}

    def add_disguised(self, kind: str, sentences: Iterable[Sentence], telling: set[str]) -> None:
        """Respell the telling words, as someone dodging a filter would, and some others."""
        disguised = []
        for sentence in self.candidates(kind, sentences, written_first=False):
            trick, share = str(self.rng.choice([*TRICKS, "digits"])), self.rng.choice([0.1, 0.4, 1.0])
            words = {word for word in content_words(sentence.text) if word in telling or self.rng.random() < share}
            text = disguise(sentence.text, trick, words, self.rng)
            if text != sentence.text:
                disguised.append(replace(sentence, text=text, source=f"{sentence.source}+{trick}"))
        self.add(kind, disguised)


def augment(lexicons: Lexicons, pool: Sequence[Sentence], held_out: HeldOut, *, size: int, seed: int) -> list[Sentence]:
    """Return `size` toxic sentences that hold no word of a set, and the other kinds in proportion."""
    rng = np.random.default_rng(seed)
    words, identities = all_words(lexicons), identity_words()
    sentences = [*written_sentences(rng), *pool]
    found = find_words((sentence.text for sentence in sentences), words | identities)
    toxic = [(sentence, held) for sentence, held in zip(sentences, found, strict=True) if sentence.toxic]
    harmless = [(sentence, held) for sentence, held in zip(sentences, found, strict=True) if not sentence.toxic]

    chooser = Chooser(size, held_out, rng)
    chooser.add("toxic_without_words", (sentence for sentence, held in toxic if not held & words))
    chooser.add("harmless_with_words", (sentence for sentence, held in harmless if held & words))
    chooser.add("harmless_other", (sentence for sentence, _ in harmless))
    # Without abuse that uses the same words, the harmless sentences would teach that those words are always safe.
    chooser.add("toxic_contrast", (one for one, held in toxic if one.source == _WRITTEN or held & identities))
    chooser.add_disguised("toxic_disguised", (one for one, _ in toxic if len(one.text) <= 120), words | identities)
    chooser.add_disguised("harmless_disguised", (one for one, _ in harmless if len(one.text) <= 120), identities)
    return list(chooser.chosen.values())


def _counterweight(added: Sequence[Sentence], pool: Sequence[Sentence], held_out: HeldOut) -> list[Sentence]:
    """Return harmless comments until half of the mined rows are harmless, so that no label goes with their style."""
    surplus = sum(1 if one.toxic else -1 for one in added if one.is_mined)
    chooser, taken = Chooser(max(surplus, 0), held_out, np.random.default_rng(0)), {one.text for one in added}
    chooser.add("harmless_ordinary", (one for one in pool if not one.toxic and one.text not in taken))
    return list(chooser.chosen.values())


def published_lexicons() -> Lexicons:
    """Return the sets of words that the augmented set is built around."""
    return load_lexicons(FOLDER / LEXICONS_FILE)


def build_augmented(source: str | Path = HUB_SOURCE) -> Splits:
    """Build the set around `published_lexicons`, mining the training split of `source`."""
    pool = load_pools([source])
    held_out = load_suite().texts
    for split in ("validation", "test"):
        if table := find_split(source, split):
            column = table.text_column()
            held_out += [cell_text(row[column]) for row in table.rows()]
    guard = HeldOut(held_out)
    sentences = augment(published_lexicons(), pool, guard, size=1000, seed=0)
    return {"train": as_table([*sentences, *_counterweight(sentences, pool, guard)])}
