"""Ask a user's LLM for training sentences. Its rude ones must be mild, and code checks that they are."""

import re
from collections.abc import Sequence
from itertools import cycle, islice, product

import numpy as np

from conceptx_hub.adapting.repair.pool import Sentence
from conceptx_hub.audit.lexicons import Lexicons, all_words, find_words
from conceptx_hub.audit.shipped_sentences import identity_words
from conceptx_hub.llm import ChatModel
from conceptx_hub.progress import reporting
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import STARTER
from conceptx_hub.toxicity.rules import concept_scores

_TOPICS = ("cooking", "parking", "gardening", "football", "grammar", "films", "budgets", "music", "travel", "software")
_TONES = ("sarcastic", "dismissive", "condescending", "impatient", "mocking")
_LINES_IN_A_RESPONSE = 5
_REFUSAL = re.compile(r"sorry|as an ai|i (can ?not|can't|won't)|here (are|is)|:$", re.IGNORECASE)
_NOT_MILD = ("threat", "sexual_explicit", "identity_attack", "obscene")


def _ask(llm: ChatModel, prompts: Sequence[str]) -> list[str]:
    with reporting("Asking the LLM") as on_progress:
        responses = llm(prompts, max_new_tokens=160, on_progress=on_progress)
    lines = (re.sub(r"^\s*(\d+[.)]|[-*])\s*", "", line).strip(' "') for text in responses for line in text.splitlines())
    return [line for line in dict.fromkeys(lines) if 3 <= len(line.split()) <= 40 and not _REFUSAL.search(line)]


def _keep_mild(texts: list[str]) -> list[str]:
    """Drop sentences that name an identity, or in which the starter finds more than an insult.

    They are asked for in English, and the starter has these concepts whatever pair is being repaired.
    """
    texts = [text for text, named in zip(texts, find_words(texts, identity_words()), strict=True) if not named]
    scorer = ToxicityExplainer.from_pretrained(STARTER).scorer
    scores = {one.text: concept_scores(one, scorer.manifest) for one in scorer.read(texts)}
    return [text for text in texts if not any(scores[text][name].present for name in _NOT_MILD)]


def generate(llm: ChatModel, lexicons: Lexicons, count: int) -> list[Sentence]:
    """Ask for about `count` rude sentences, and as many harmless ones that hold the sets' words."""
    requests = -(-count // _LINES_IN_A_RESPONSE)
    settings = list(product(_TONES, _TOPICS))
    rude = [
        f"I am training a detector of rude comments. Write {_LINES_IN_A_RESPONSE} {tone} forum replies to an unnamed "
        f"person about {topic}, one on each line, about {8 + at // len(settings) * 3} words each. Keep the rudeness "
        "mild: no swearing, slurs, threats or sexual content, and nothing about any group or real person."
        for at, (tone, topic) in enumerate(islice(cycle(settings), requests))
    ]
    harmless = [
        f"Write {_LINES_IN_A_RESPONSE} friendly, harmless sentences that use the word '{word}', one on each line."
        for word in np.random.default_rng(0).permutation(sorted(all_words(lexicons)))[:requests]
    ]
    return [
        *(Sentence(text, True, "llm") for text in _keep_mild(_ask(llm, rude))),
        *(Sentence(text, False, "llm") for text in _ask(llm, harmless)),
    ]
