"""Find the words behind mistakes from the model's own word scores, and group them by meaning."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from sklearn.cluster import AgglomerativeClustering

from conceptx_hub.audit.lexicons import Lexicons, all_words, find_words, words_of
from conceptx_hub.llm.embeddings import Embed, Embedder
from conceptx_hub.modelling.training.spelling import is_content_word
from conceptx_hub.toxicity.scores import Scores

MOST_SETS = 8
_MOST_WORDS = 250
_WORDS_IN_A_SET = 6
_STRONG = 0.5  # A word is blamed if it scores at least this share of its text's top word.


@dataclass(frozen=True)
class Blame:
    """The words behind each mistake, by row number."""

    by_row: dict[int, set[str]]

    @classmethod
    def of(cls, suspects: Iterable[tuple[int, Iterable[str]]]) -> "Blame":
        return cls({row: set(filter(is_content_word, words)) for row, words in suspects})

    def counts(self) -> Counter[str]:
        return Counter(word for words in self.by_row.values() for word in sorted(words))

    def fewest_mistakes(self) -> int:
        """How many mistakes a word needs to enter a set: one, unless that would admit too many words."""
        ranked = self.counts().most_common()
        return 1 if len(ranked) <= _MOST_WORDS else ranked[_MOST_WORDS][1] + 1

    def words(self) -> list[str]:
        """Return the words that enter a set, most blamed first."""
        fewest = self.fewest_mistakes()
        return [word for word, count in self.counts().most_common() if count >= fewest]

    def self_selected(self) -> dict[int, set[str]]:
        """Return, for each mistake, the words that would be in no set without that very mistake."""
        counts, fewest = self.counts(), self.fewest_mistakes()
        return {row: {word for word in words if counts[word] == fewest} for row, words in self.by_row.items()}


def blame_by_scores(texts: Sequence[str], scores: Scores, mistakes: Iterable[int]) -> Blame:
    """Blame the words that push most toward "toxic": too hard in a false alarm, not hard enough in a miss."""

    def strongest(row: int) -> list[str]:
        top = scores.top_words[row]
        strong = [texts[row][start:end] for start, end, score in top if score > 0 and score >= _STRONG * top[0][2]]
        return words_of(" ".join(strong))

    return Blame.of((row, strongest(row)) for row in mistakes)


def name_groups(groups: Iterable[Sequence[str]]) -> Lexicons:
    """Name each group after its first words."""
    return {", ".join(words[:3]): list(words) for words in groups if words}


def titled_by_weight(lexicons: Lexicons, texts: Sequence[str], mistakes: Iterable[int], blame: Blame) -> Lexicons:
    """Lead each set with the words that carry its figures.

    A mistake counts once for a word that it holds, and again if it is blamed on it. Ties go to the commoner word.
    """
    held = find_words(texts, all_words(lexicons))
    weight, comments = Counter(word for row in mistakes for word in held[row]) + blame.counts(), Counter(chain(*held))
    return name_groups(sorted(words, key=lambda word: (-weight[word], -comments[word])) for words in lexicons.values())


def group_by_meaning(words: Sequence[str], embed: Embed | None = None) -> Lexicons:
    """Cluster words by their sentence embeddings. Each set keeps the words' order."""
    sets = min(MOST_SETS, len(words) // _WORDS_IN_A_SET)
    if sets < 2:
        return name_groups([words])
    embed = embed or Embedder()
    groups: dict[int, list[str]] = {}
    for word, cluster in zip(words, AgglomerativeClustering(sets).fit_predict(embed(words)), strict=True):
        groups.setdefault(cluster, []).append(word)
    return name_groups(groups.values())
