import numpy as np
import pytest

from conceptx_hub.adapting.false_alarms import ScoredRows
from conceptx_hub.adapting.learning.regression import Features
from conceptx_hub.adapting.learning.tuning import Elsewhere, tune
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from tests.toxicity.keywords import keyword_manifest

MANIFEST = keyword_manifest()
CUT = log_odds(MANIFEST.thresholds[0])


def features(logits, rng):
    return Features.of((logit, rng.normal(size=4), rng.choice(30, 3)) for logit in logits)


@pytest.mark.parametrize("line", [-3.0, 3.0], ids=["strict", "lenient"])
def test_no_forum_takes_the_built_in_sentences_across_the_threshold(line):
    """The forum draws its line far from the model's, so moving all the way there would make no mistakes."""
    rng, wanted = np.random.default_rng(0), np.repeat([-1, 1], 100)
    logits, none = CUT + rng.uniform(-5, 5, 300), np.zeros(300, dtype=bool)
    probabilities = np.column_stack([sigmoid(logits), np.zeros((300, 4))])
    now = ScoredRows(MANIFEST, logits > CUT + line, Verdicts(probabilities, logits > CUT, *[none] * 5))
    rows, elsewhere = features(logits, rng), features(CUT + wanted * rng.uniform(1, 3, 200), rng)
    learned = tune(rows, now, [Elsewhere(elsewhere, wanted, 0.08)], may_flag_swearing=False).learned
    assert np.sign(elsewhere.logits + elsewhere.terms(learned) - CUT) @ wanted >= 200 - 2 * 10
    assert elsewhere.terms(learned).std() <= 0.151 * elsewhere.logits.std()
    assert -np.sign(line) * rows.terms(learned).mean() > 0.5


def test_a_small_group_of_sentences_is_not_given_up_for_a_large_one():
    rng, none = np.random.default_rng(0), np.zeros(300, dtype=bool)
    logits, wanted = CUT + rng.uniform(-5, 5, 300), np.repeat([-1, 1], 100)
    probabilities = np.column_stack([sigmoid(logits), np.zeros((300, 4))])
    now = ScoredRows(MANIFEST, logits > CUT + 3, Verdicts(probabilities, logits > CUT, *[none] * 5))
    large = Elsewhere(features(CUT + wanted * rng.uniform(2, 4, 200), rng), wanted, 0.08)
    small = Elsewhere(features(np.full(5, CUT + 0.5), rng), np.ones(5), 0)
    learned = tune(features(logits, rng), now, [large, small], may_flag_swearing=False).learned
    assert (small.features.logits + small.features.terms(learned) >= CUT - 1e-6).all()
