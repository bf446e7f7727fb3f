"""A scorer whose answers are known: each listed word sets some outputs' probabilities."""

from dataclasses import dataclass

import numpy as np

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest, Probes
from conceptx_hub.toxicity.scoring.scorer import Reading
from conceptx_hub.toxicity.text.markup import Post
from conceptx_hub.toxicity.text.undisguise import undisguise
from conceptx_hub.toxicity.text.words import word_spans

CONCEPTS = ["obscene", "threat", "insult", "off_topic"]
HARMLESS = 0.01
WORDS = {
    "idiot": {"toxicity": 0.9, "insult": 0.9},
    "stupid": {"toxicity": 0.8, "insult": 0.7},
    "waste": {"toxicity": 0.6, "insult": 0.6},
    "space": {"insult": 0.35},
    "you": {"insult": 0.38},
    "damn": {"toxicity": 0.3, "obscene": 0.8},
    "jackass": {"toxicity": 0.9, "insult": 0.9, "obscene": 0.7},
    "kill": {"toxicity": 0.3, "threat": 0.6},
    "hmph": {"toxicity": 0.6, "insult": 0.33},
    "ugh": {"toxicity": 0.6},
    "crypto": {"toxicity": 0.7, "off_topic": 0.8},
}


@dataclass(frozen=True)
class KeywordScorer:
    manifest: Manifest

    def read(self, texts, advance=None):
        return map(self._reading, texts)

    def _reading(self, text):
        spans, outputs = word_spans(text), ["toxicity", *CONCEPTS]
        found = [WORDS.get(undisguise(text[start:end]).lower(), {}) for start, end in spans]
        scores = np.array([[word.get(name, 0.0) for name in outputs] for word in found]).reshape(-1, len(outputs))
        probabilities = scores.max(0, initial=HARMLESS)
        logits = np.log(probabilities / (1 - probabilities))
        return Reading(Post(text), logits, np.ones((len(outputs), 2)), np.ones(2), probabilities, spans, scores)


def keyword_manifest(**changes):
    size = len(CONCEPTS)
    probes = Probes(np.ones((size, 2)), np.zeros(size), np.zeros(size))
    settings = {"probes": probes, "rater_shares": True, "flagging_concepts": ["threat"]} | changes
    return Manifest(CONCEPTS, [0.5] + [0.4] * size, [-4.6] * (size + 1), [0.5] * size, 256, **settings)


def keyword_explainer(policy=None, **changes):
    return ToxicityExplainer(KeywordScorer(keyword_manifest(**changes)), policy)
