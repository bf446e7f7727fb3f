import numpy as np
import pytest
from scipy.stats import binomtest

from conceptx_hub.adapting.removals import Removals, clearly_over, fewest_removals
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.toxicity.policy import Policy
from tests.toxicity.keywords import keyword_explainer, keyword_manifest


def removals(scores, toxic):
    none = np.zeros(len(scores), dtype=bool)
    verdicts = Verdicts(np.array(scores)[:, None], ~none, *[none] * 5)
    return Removals.of(keyword_manifest(remove_threshold=0.0), verdicts, np.array(toxic))


@pytest.mark.parametrize(("rows", "top", "slope"), [(100, 0.06, 0), (1500, 0.051, 0), (300, 0, 0.3), (1500, 0, 0.3)])
def test_a_promise_is_broken_in_at_most_one_sample_of_ten(rows, top, slope):
    """Scores are uniform, and the chance of a harmless row rises evenly from the top, so the true share is known."""
    rng, chosen = np.random.default_rng(0), []
    for scores in rng.random((200, rows)):
        chosen.append(removals(scores, rng.random(rows) > top + slope * (1 - scores)).promised(0.05))
    promises = np.array([one for one in chosen if one < 1])
    shares = top + slope * (1 - promises) / 2
    assert (shares > 0.05).sum() <= 20
    if slope and rows > 1000:  # It is not safe merely by never removing.
        assert len(promises) > 150
        assert np.median(shares) > 0.02


@pytest.mark.parametrize("accepted", [0.01, 0.05, 0.3])
def test_the_fewest_removals_are_just_enough_and_a_smaller_sample_is_told_how_many(accepted):
    fewest = fewest_removals(accepted)
    enough, short, third = (removals([0.9] * rows, [True] * rows) for rows in (fewest, fewest - 1, fewest // 3))
    assert (enough.promised(accepted), short.promised(accepted)) == (0.9, 1)
    assert (1 - accepted) ** fewest < 0.1
    assert third.times_as_many(accepted) * (fewest // 3) == pytest.approx(fewest, rel=0.1)
    assert removals([0.9] * 100, [True, False] * 50).times_as_many(accepted) is None


def test_a_threshold_is_raised_only_as_far_as_keeps_a_share():
    rows = removals([0.99, 0.95, 0.75, 0.625], [True, True, False, True])
    assert [rows.keeping(share, 0.5) for share in (0.25, 0.2)] == [0.5, 0.95]
    assert removals([0.99], [False]).keeping(0, 0.5) == 1


@pytest.mark.parametrize("rows", [1, 7, 60, 3000])
def test_the_binomial_test_equals_scipys(rows):
    for wrong in np.unique(np.linspace(0, max(2, rows // 8), 60).astype(int).clip(0, rows)):
        expected = binomtest(wrong, rows, 0.04, alternative="greater").pvalue < 0.05
        assert clearly_over(np.arange(rows) < wrong, 0.04) == expected


def test_actions_heed_every_warning_as_results_do():
    explainer = keyword_explainer(Policy(remove_threshold=0.85, skip=["quotes"]))
    texts = ["hello", "stupid", "idiot", "I want to kill myself, idiot", "> idiot\nhello there"]
    actions = Verdicts.by(explainer, texts).actions(explainer.scorer.manifest).tolist()
    assert actions == [one.action for one in explainer.explain(texts)]
    assert actions == ["allow", "review", "remove", "review", "review"]
