"""One record for each mistake, as the report lists them and as `mistakes.csv` holds them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from conceptx_hub.audit.discovery import Blame
from conceptx_hub.audit.lexicons import Lexicons
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.toxicity.corpus_scores import Scores

MISTAKES_FILE = "mistakes.csv"
MISTAKE_COLUMNS = ("row", "mistake", "label", "score", "main_concept", "words", "word_set", "text", "given_label")


def describe_mistakes(
    corpus: Corpus,
    scores: Scores,
    blame: Blame,
    lexicons: Lexicons,
    in_sets: Mapping[int, set[str]],
    distrusted: list[str],
) -> list[dict[str, Any]]:
    """`in_sets` holds, for each mistaken row, the words that tie it to a set."""
    home, numbers = {word: name for name, words in lexicons.items() for word in words}, corpus.row_numbers
    given, manifest = corpus.origin.labels, scores.manifest
    # A reason names a flagging concept even if it is otherwise unnamed.
    flagging = [name for name in manifest.flagging_concepts if name not in distrusted]
    manifest = replace(manifest, unnamed_concepts=manifest.unnamed_concepts + distrusted, flagging_concepts=flagging)
    scores = replace(scores, manifest=manifest)
    return [
        {
            "row": int(numbers[row]),
            "mistake": "missed" if corpus.toxicity[row] > 0.5 else "false alarm",
            "label": round(float(corpus.toxicity[row]), 4),
            "score": round(float(scores.toxicity[row]), 6),
            "main_concept": scores.main_concept(row),
            "words": sorted(blame.by_row.get(row, ())),
            "word_set": sorted({home[word] for word in words if word in home}),
            "text": corpus.texts[row],
            "given_label": f"{corpus.toxicity[row]:g}" if given is None else given[row],
        }
        for row, words in in_sets.items()
    ]


def as_rows(mistakes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for one in mistakes:
        yield one | {"words": ", ".join(one["words"]), "word_set": "; ".join(one["word_set"])}
