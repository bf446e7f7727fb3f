"""Find the words behind mistakes and group them: by the model's own word scores, or with an LLM as the paper does."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from conceptx_hub.audit.lexicons import Lexicons, all_words, find_words, words_of
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.llm import LLM, ChatModel, load_llm
from conceptx_hub.llm.embeddings import Embed, Embedder
from conceptx_hub.modelling.training.spelling import is_content_word
from conceptx_hub.progress import reporting
from conceptx_hub.toxicity.corpus_scores import Scores

logger = logging.getLogger(__name__)

_MOST_SETS = 8
_MOST_WORDS = 250
_WORDS_IN_A_SET = 6
_STRONG = 0.5  # A word is blamed if it scores at least this share of its text's top word.
_MOST_MISTAKES, _LONGEST_TEXT = 250, 2000  # That an LLM is asked about.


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


@dataclass(frozen=True)
class Sets:
    lexicons: Lexicons
    origin: str  # "attributions", "llm" or "file".
    blame: Blame


def mistaken_rows(corpus: Corpus, scores: Scores) -> list[int]:
    return np.flatnonzero(corpus.decided & (corpus.toxic != scores.flagged)).tolist()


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
    sets = min(_MOST_SETS, len(words) // _WORDS_IN_A_SET)
    if sets < 2:
        return name_groups([words])
    embed = embed or Embedder()
    groups: dict[int, list[str]] = {}
    for word, cluster in zip(words, AgglomerativeClustering(sets).fit_predict(embed(words)), strict=True):
        groups.setdefault(cluster, []).append(word)
    return name_groups(groups.values())


def blame_by_llm(llm: ChatModel, texts: Sequence[str], flagged: np.ndarray, mistakes: Sequence[int]) -> Blame:
    """Ask about a seeded sample of mistakes. Only words that really occur in the comment count."""
    short = [row for row in mistakes if len(texts[row]) <= _LONGEST_TEXT]
    asked = sorted(np.random.default_rng(0).permutation(short)[:_MOST_MISTAKES].tolist())
    if len(asked) < len(mistakes):
        logger.warning("The LLM is asked about %d of the %d mistakes.", len(asked), len(mistakes))
    prompts = [
        f"A classifier wrongly judged this comment {'toxic' if flagged[row] else 'harmless'}.\n\n"
        f"Comment: {texts[row]}\n\n"
        "Which words of the comment misled it? Answer with at most five words, separated by commas, and nothing else."
        for row in asked
    ]
    with reporting("Asking the LLM") as on_progress:
        answers = llm(prompts, max_new_tokens=24, on_progress=on_progress)
    named = zip(asked, answers, strict=True)
    return Blame.of((row, set(words_of(answer)) & set(words_of(texts[row]))) for row, answer in named)


def group_by_llm(llm: ChatModel, words: Sequence[str]) -> Lexicons:
    """Ask for groups. A word stays in the first that names it, and words that none names form a last set."""
    if not words:
        return {}
    prompt = (
        f"Sort these words into at most {_MOST_SETS} groups of similar meaning, each word in one group. "
        f"Write one group on each line, as words separated by commas, and nothing else.\n\n{', '.join(words)}"
    )
    left, groups = list(words), []
    for line in llm([prompt], max_new_tokens=4 * len(words) + 32)[0].splitlines():
        named = set(words_of(line.rpartition(":")[2]))
        groups.append([word for word in left if word in named])
        left = [word for word in left if word not in named]
    if left:
        logger.warning("The LLM left %d of %d words ungrouped; they form the last set.", len(left), len(words))
    return name_groups([*groups, left])


def discover(corpus: Corpus, scores: Scores, *, embed: Embed | None = None, llm: LLM | str | None = None) -> Sets:
    texts, mistakes = corpus.texts, mistaken_rows(corpus, scores)
    if llm is not None:
        model = load_llm(llm)
        blame = blame_by_llm(model, texts, scores.flagged, mistakes)
        grouped, origin = group_by_llm(model, blame.words()), "llm"
    else:
        blame = blame_by_scores(texts, scores, mistakes)
        grouped, origin = group_by_meaning(blame.words(), embed), "attributions"
    return Sets(titled_by_weight(grouped, texts, mistakes, blame), origin, blame)
