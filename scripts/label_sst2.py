"""Choose the sentences of filtered SST-2 and label their key words with a sentiment classifier.

No LLM, embedding or Shapley value is involved, so the labels are independent of ConceptX. A word qualifies when the
classifier gives it, alone, the sentence's sentiment. Of the strongest few, the key word has the largest sum of that
margin and the margin that the sentence loses without it.

    python scripts/label_sst2.py [SOURCE]
"""

import json
import sys
from pathlib import Path

from spacy.lang.en.stop_words import STOP_WORDS

from conceptx_hub.data.sst2 import HUB_SOURCE, read_sst2, sentence_key
from conceptx_hub.prompts.concepts import NEGATIONS
from conceptx_hub.prompts.evaluation.sentiment import SENTIMENT_MODEL, Sentiment

OUTPUT = Path(__file__).parent.parent / "conceptx_hub" / "data" / "resources" / "sst2_key_words.json"
SIZE = 1500
FINALISTS = 3
CLEAR_MARGIN = 3.0  # In logits: a probability of 95%.


def short_sentences(sentiments: dict[str, str]) -> list[str]:
    """Return rows of 30 to 56 characters that end like a sentence, whole ones first, and none inside another."""
    ended = [text for text in sentiments if text[-1] in ".!?"]
    everything = "\n".join(ended)
    short = [text for text in ended if 30 <= len(text) <= 56 and text[0].isalnum()]
    distinct = [text for text in short if not any(text in other and text != other for other in short)]
    return sorted(distinct, key=lambda text: (everything.count(text) > 1, sentence_key(text)))


def candidates(sentence: str) -> dict[int, str]:
    return {
        at: word
        for at, word in enumerate(sentence.split())
        if word.replace("-", "").isalpha() and word[0] != "-" and (word not in STOP_WORDS or word in NEGATIONS)
    }


def without(sentence: str, position: int) -> str:
    return " ".join(word for at, word in enumerate(sentence.split()) if at != position)


def main(source: str) -> None:
    sentiments, classifier = read_sst2(source), Sentiment("bfloat16")
    sentences = short_sentences(sentiments)
    sign = {text: 1 if sentiments[text] == "positive" else -1 for text in sentences}

    def margins(texts: set[str]) -> dict[str, float]:
        return dict(zip(sorted(texts), classifier.margins(sorted(texts)).tolist(), strict=True))

    margin = margins({*sentences, *(word for text in sentences for word in candidates(text).values())})
    finalists: dict[str, list[tuple[float, int]]] = {}
    for text in sentences:
        alone = sorted(((sign[text] * margin[word], at) for at, word in candidates(text).items()), reverse=True)
        if sign[text] * margin[text] > 0 and alone and alone[0][0] > CLEAR_MARGIN and len(finalists) < SIZE:
            finalists[text] = [pair for pair in alone[:FINALISTS] if pair[0] > CLEAR_MARGIN]

    margin |= margins({without(text, at) for text, words in finalists.items() for _, at in words})
    key_words = {
        sentence_key(text): max((alone - sign[text] * margin[without(text, at)], at) for alone, at in words)[1]
        for text, words in finalists.items()
    }
    content = {"format": "conceptx-sst2-key-words", "format_version": 1, "labelled_by": SENTIMENT_MODEL}
    OUTPUT.write_text(json.dumps(content | {"key_words": dict(sorted(key_words.items()))}, indent=0) + "\n")
    print(f"Labelled {len(key_words):,} of {len(sentences):,} sentences.")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else HUB_SOURCE)
