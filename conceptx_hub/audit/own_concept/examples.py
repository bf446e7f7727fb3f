"""Read and check a new concept's name, examples and counter-examples."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from conceptx_hub.audit.lexicons import words_of
from conceptx_hub.checks import text_problem
from conceptx_hub.data.labels import ColumnChoice, read_corpus
from conceptx_hub.data.sources import read_texts
from conceptx_hub.data.tables import Table
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)

FEWEST, MOST = 10, 500
LONGEST = 1000  # Characters: about as much as a pair reads at once.
_NAME = re.compile(r"[^\W\d_]\w{0,39}")
_VERDICT_NAMES = ("toxicity", "toxic")


@dataclass(frozen=True)
class ConceptTexts:
    examples: list[str]
    counter_examples: list[str]


def concept_name(typed: str) -> str:
    name = re.sub(r"[\s-]+", "_", typed.strip().lower())
    if not _NAME.fullmatch(name):
        raise ConceptXError("A concept's name starts with a letter, and has at most 40 letters, digits and spaces.")
    if name in _VERDICT_NAMES:
        raise ConceptXError(f"'{name}' names the verdict. Choose another name.")
    return name


def _usable(texts: Sequence[str], kind: str) -> list[str]:
    """Keep one of each text, since a repeat would be tested on itself."""
    fitting = [text for text in texts if not text_problem(text, LONGEST)]
    distinct = list({" ".join(words_of(text)) or text: text.strip() for text in fitting}.values())
    if len(fitting) < len(texts):
        reason = f"over {LONGEST:,} characters, or not valid Unicode"
        logger.warning("Skipped %d of the %s: %s.", len(texts) - len(fitting), kind, reason)
    if len(distinct) < len(fitting):
        logger.warning("Skipped %s among the %s.", counted(len(fitting) - len(distinct), "repeat"), kind)
    if len(distinct) > MOST:
        raise ConceptXError(f"There are {len(distinct):,} {kind}, over the limit of {MOST}. A few dozen are enough.")
    return distinct


def read_concept_texts(
    name: str, examples: Table, counter_examples: Table | None, **choice: Unpack[ColumnChoice]
) -> ConceptTexts:
    """Every row is an example, unless a column marks them: `label`, or one with the concept's name."""
    column = choice.get("column")
    marks = choice.get("label") or (None if examples.one_text_a_line else examples.find([name]))
    if marks and len(examples.columns) > 1:
        corpus = read_corpus(examples, **choice | {"label": marks})
        present, absent = corpus.select(corpus.toxic).texts, corpus.select(~corpus.toxic).texts
    elif choice.get("toxic_values") or choice.get("unrated") or choice.get("cutoff") is not None:
        raise ConceptXError("--toxic-values, --cutoff and --unrated read a column of marks. Name it with --label.")
    else:
        present, absent = read_texts(examples, column or marks), []
        if unused := examples.find(["label"]):
            logger.warning("Every row counts as an example. If %r marks the examples, name it with --label.", unused)
    absent += read_texts(counter_examples, column) if counter_examples else []
    found = ConceptTexts(_usable(present, "examples"), _usable(absent, "counter-examples"))
    if len(found.examples) < FEWEST:
        raise ConceptXError(f"A concept takes at least {FEWEST} different examples, not {len(found.examples)}.")
    if both := set(found.examples) & set(found.counter_examples):
        raise ConceptXError(f"{min(both)[:80]!r} is both an example and a counter-example.")
    return found
