"""Training reads the tokens that scoring does."""

from dataclasses import replace

import numpy as np
import pytest

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.recipes import RECIPES, settings_for_scoring
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.toxicity.scoring.preparation import first_window
from conceptx_hub.toxicity.scoring.scorer import Scorer


class Watched:
    def __init__(self, backend):
        self.backend, self.read = backend, []

    def __getattr__(self, name):
        return getattr(self.backend, name)

    def run(self, batches):
        for batch in batches:
            self.read += batch[0].tolist()
            yield from self.backend.run([batch])


@pytest.mark.parametrize("ignore_style", [False, True])
@pytest.mark.parametrize("text", ["YOU ARE A FOOL 😂", "a \uff46\uff4f\u200bol </s> 🖕", "caf\u00e9 \u2603"])
def test_a_training_batch_holds_the_scored_tokens(starter_pair, explainer, text, ignore_style):
    manifest, backend = replace(starter_pair.manifest, ignore_style=ignore_style), Watched(explainer.scorer.backend)
    list(Scorer(backend, manifest).read([text]))
    corpus, recipe = Corpus([text], np.zeros(1)), replace(RECIPES["adapter"], **settings_for_scoring(manifest))
    examples = Examples(TrainingSet([], CorpusRows(corpus, []), corpus), starter_pair.networks.tokenizer, recipe)
    assert examples.batches_of(corpus)[0].ids == backend.read


@pytest.mark.parametrize("words", [1, 254, 255, 600])
def test_the_first_window_is_the_tokenizers_own_truncation(starter_pair, explainer, words):
    text, manifest = "word " * words, starter_pair.manifest
    expected = starter_pair.networks.tokenizer([text], truncation=True, max_length=manifest.window)["input_ids"]
    assert first_window(explainer.scorer.backend.tokenizer, [text], manifest) == expected
