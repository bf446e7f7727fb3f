"""Find the words that carry a concept, and write its examples without them, and without others."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.audit.lexicons import words_of
from conceptx_hub.audit.own_concept.examples import ConceptTexts
from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.modelling.training.spelling import is_content_word
from conceptx_hub.toxicity.rescoring import cut_out
from conceptx_hub.toxicity.results import Span
from conceptx_hub.toxicity.text.words import word_spans

_NAME_WEIGHT = 0.5
_NEARLY_AS_CLOSE = 0.6  # As a typical example's closest word.
_UNLIKE_SHARE = 0.85
RANDOM_VERSIONS = 4


@dataclass(frozen=True)
class Meaning:
    words: list[str]  # The most frequent first.
    unrelated: list[str]  # Model-written sentences, calm and rude, that are far from the concept.


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


def find_meaning(name: str, texts: ConceptTexts, embed: Embed) -> Meaning:
    """Take the words that lie in the direction, among embeddings, from other texts to the examples and their name."""
    shipped = [*read_sentences("everyday"), *read_sentences("rude")[::2], *read_sentences("harmless_swearing")[::4]]
    vectors = embed(shipped)
    others = embed(texts.counter_examples) if texts.counter_examples else vectors[: len(read_sentences("everyday"))]
    direction = _unit(embed(texts.examples).mean(0) - others.mean(0))
    direction = _unit(direction + _NAME_WEIGHT * embed([name.replace("_", " ")])[0])

    held = [set(filter(is_content_word, words_of(text))) for text in texts.examples]
    counts = Counter(word for words in held for word in sorted(words))
    everyday = sorted(set(filter(is_content_word, words_of(" ".join(shipped)))))
    closeness = dict(zip([*counts, *everyday], embed([*counts, *everyday]) @ direction, strict=True))
    usual = np.mean([closeness[word] for word in everyday])
    closest = [max(closeness[word] for word in words) for words in held if words]
    least = usual + _NEARLY_AS_CLOSE * (np.median(closest or [1.0]) - usual)
    close = {word for word, value in closeness.items() if value >= least}
    far = np.argsort(vectors @ direction)[: round(_UNLIKE_SHARE * len(shipped))]
    return Meaning(
        [word for word, _ in counts.most_common() if word in close],
        [shipped[at] for at in sorted(far) if close.isdisjoint(words_of(shipped[at]))],
    )


@dataclass(frozen=True)
class Versions:
    """An example, with words taken out."""

    row: int
    without_concept: str
    without_others: list[str]  # Each lacks as many words, drawn at random.


def _without(text: str, spans: Sequence[Span]) -> str:
    return " ".join(cut_out(text, spans)[0].split())


def versions_of(examples: Sequence[str], words: Collection[str], rng: np.random.Generator) -> list[Versions]:
    """Return the versions of each example that holds both the concept's words and others."""
    versions = []
    for row, text in enumerate(examples):
        found = {Span(start, end): " ".join(words_of(text[start:end])) for start, end in word_spans(text)}
        own = [span for span, word in found.items() if word in words]
        rest = [span for span in found if span not in own]
        telling = [span for span in rest if is_content_word(found[span])]
        # Where there are too few others to choose from, every draw would be the same.
        pool = telling if len(telling) > len(own) else rest
        if own and pool:
            draws = (rng.permutation(len(pool))[: len(own)] for _ in range(RANDOM_VERSIONS))
            others = [_without(text, [pool[at] for at in draw]) for draw in draws]
            versions.append(Versions(row, _without(text, own), others))
    return versions
