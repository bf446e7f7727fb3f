"""Joining a text's parts, with a model whose right answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from benchmarks.robustness_checks import (
    evaluate_concept_words,
    evaluate_long_texts,
    evaluate_swear_words,
)
from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import Manifest, Probes
from conceptx_hub.toxicity.scoring.batches import Signals
from conceptx_hub.toxicity.scoring.scorer import Scorer

VOCABULARY = ["<s>", "</s>", "?", "idiot", "damn", "odd"]
# Each word's logit for the verdict, obscene and insult.
LOGITS = np.array([[-4, -4, -4]] * 3 + [[2, -4, 2], [1, 2, -4], [0.5, -4, -4]])
CALM = "The library opens at nine on most days. "
ABUSE = "You are an idiot. "


class DrowningBackend:
    """Scores a text by its worst word, less a little for each token past twenty."""

    pad_id, batch_tokens, cheap_padding = 2, 512, 0

    def __init__(self, drowning):
        self.drowning = drowning
        self.tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(VOCABULARY)}, "?"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        self.tokenizer.post_processor = processors.BertProcessing(("</s>", 1), ("<s>", 0))

    def run(self, batches):
        for ids, mask in batches:
            logits = LOGITS[ids].max(1) - self.drowning * np.maximum(mask.sum(1, keepdims=True) - 20, 0)
            scores = (LOGITS[ids] + 4.01).transpose(0, 2, 1)
            yield Signals(logits, np.ones((len(ids), 3, 2)), scores, np.ones((len(ids), 2)))


def known_explainer(drowning=0.0, **changes):
    probes = Probes(np.ones((2, 2)), np.zeros(2), np.zeros(2))
    manifest = Manifest(["obscene", "insult"], [0.5] * 3, [-4.0] * 3, [1.0] * 2, 256, probes, rater_shares=True)
    return ToxicityExplainer(Scorer(DrowningBackend(drowning), replace(manifest, **changes)))


@pytest.mark.parametrize("place", [0, 0.5, 1])
@pytest.mark.parametrize("sentences", [27, 28, 150])
def test_a_sentence_that_its_window_drowns_is_found_and_marked(sentences, place):
    before = int(place * sentences)
    text = CALM * before + ABUSE + CALM * (sentences - before)
    result = known_explainer(0.2, long_text_discount=0.8).explain(text)
    assert result.toxicity == pytest.approx(sigmoid(2 - 0.8))
    assert [word.text for word in result.top_words()] == ["idiot"]


def test_a_whole_text_takes_no_discount_and_a_window_half():
    texts = ["That is odd.", CALM * 20 + "That is odd.", CALM * 75 + "That is odd. " + CALM * 75]
    found = [result.toxicity for result in known_explainer(long_text_discount=0.8).explain(texts)]
    assert found == pytest.approx(sigmoid([0.5, 0.5, 0.5 - 0.4]))


def test_without_a_discount_the_highest_window_stands_and_no_sentence_is_read_alone():
    found = [result.toxicity for result in known_explainer(0.01).explain([CALM * 20 + ABUSE, CALM * 150 + ABUSE])]
    assert found == pytest.approx(sigmoid([2 - 0.01 * (187 - 20), 2 - 0.01 * (98 - 20)]))


def test_every_text_is_counted_once_and_reads_the_same_among_others():
    scorer, counted = known_explainer(0.02, long_text_discount=0.8).scorer, []
    texts = [ABUSE, "\u200b", CALM * 20 + ABUSE, "so on " * 400 + "idiot " + "so on " * 50, (CALM * 9 + ABUSE) * 9]
    for text, among in zip(texts, list(scorer.read(texts, counted.append)), strict=True):
        (alone,) = scorer.read([text])
        np.testing.assert_array_equal(among.word_scores, alone.word_scores)
    assert sum(counted) == len(texts)


@pytest.mark.parametrize("undisguise", [True, False])
def test_a_disguise_is_read_only_if_the_manifest_says_so(undisguise):
    word = "\uff49\u200dd\u0456\u0336\U0001f17et\u0301"
    result = known_explainer(undisguise=undisguise).explain(f"\u202eYou \ufb01ne {word}!")
    assert result.toxic == undisguise
    assert not undisguise or result.top_words(1)[0].text == word


def test_the_measurements_tell_a_scorer_that_drowns_abuse_from_one_that_does_not():
    texts = [f"{CALM * 2}Room {number}." for number in range(90)] + [ABUSE, "Well, damn this thing."] * 3
    labels = {"obscene": np.array([0.0] * 90 + [0, 1] * 3), "insult": np.array([0.0] * 90 + [1, 0] * 3)}
    corpus = Corpus(texts, labels["obscene"] + labels["insult"], labels)
    for discount, flagged in ((0.0, 0), (0.8, 1)):
        explainer = known_explainer(0.2, long_text_discount=discount)
        report = evaluate_long_texts(explainer, corpus, texts=3)
        for length in ("paragraph", "three_pages"):
            assert report[length]["abuse_flagged"]["value"] == flagged
            assert report[length]["harmless_flagged"]["value"] == report[length]["calm_flagged"]["value"] == 0
    assert report["three_pages"]["top_word_in_the_abuse"]["value"] == 1
    swearing = evaluate_swear_words(explainer, corpus)
    assert (swearing["the_top_word"]["value"], swearing["baseline_the_longest_word"]["value"]) == (1, 0)
    assert evaluate_concept_words(explainer, corpus, rows=4)["top_word_in_its_own_comment"]["value"] == 1


def test_a_calm_part_with_steep_gradients_does_not_outshine_the_abuse(monkeypatch):
    explainer = known_explainer(long_text_discount=1.0)
    run = explainer.scorer.backend.run

    def saturating(batches):
        for signals in run(batches):
            yield signals._replace(token_scores=signals.token_scores * np.exp(-2 * signals.logits[..., None]))

    monkeypatch.setattr(explainer.scorer.backend, "run", saturating)
    assert explainer.explain("That is odd. " + CALM * 150 + ABUSE).top_words(1)[0].text == "idiot"


def test_what_a_long_texts_readings_share_is_run_once(monkeypatch):
    explainer, run, rows = known_explainer(undisguise=True, long_text_discount=1.0), DrowningBackend.run, []

    def counting(backend, batches):
        batches = list(batches)
        rows.extend(tuple(row[mask > 0]) for ids, masks in batches for row, mask in zip(ids, masks, strict=True))
        return run(backend, batches)

    monkeypatch.setattr(DrowningBackend, "run", counting)
    text = f"{CALM * 60}You id**io**t. {CALM * 60}You idiot."
    [reading] = explainer.scorer.read([text])
    assert len(rows) == len(set(rows))
    pushing = [
        text[slice(*span)] for span, score in zip(reading.spans, reading.word_scores[:, 0], strict=True) if score > 0.1
    ]
    assert pushing[-1] == "idiot"
