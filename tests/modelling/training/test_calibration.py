import numpy as np
import pytest
from sklearn.metrics import f1_score

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.calibration import verdict_threshold


def test_ordinary_rows_are_weighed_as_traffic_that_is_mostly_harmless():
    toxic = np.arange(6000) % 2 == 0
    scores = np.random.default_rng(0).normal(np.where(toxic, 0.6, 0.3), 0.15)
    scores[4000:] = 1 - scores[4000:]  # These rows are not ordinary, and must play no part.
    cuts, weights = np.arange(0.3, 0.8, 0.01), np.where(toxic[:4000], 1, 9)
    best = max(cuts, key=lambda cut: f1_score(toxic[:4000], scores[:4000] >= cut, sample_weight=weights))
    found = verdict_threshold(scores, Corpus(["text"] * 6000, toxic * 1.0), range(4000))
    assert found == pytest.approx(best, abs=0.04) and found > 0.52
