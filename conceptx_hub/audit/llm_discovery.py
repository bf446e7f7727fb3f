"""The paper's way to lexicon sets: an LLM names the words behind each mistake, then groups them."""

import logging
from collections.abc import Sequence

import numpy as np

from conceptx_hub.audit.discovery import MOST_SETS, Blame, name_groups
from conceptx_hub.audit.lexicons import Lexicons, words_of
from conceptx_hub.llm import ChatModel
from conceptx_hub.progress import reporting

logger = logging.getLogger(__name__)

_MOST_MISTAKES = 250
_LONGEST_TEXT = 2000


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
        f"Sort these words into at most {MOST_SETS} groups of similar meaning, each word in one group. "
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
