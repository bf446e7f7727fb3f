from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from conceptx_hub import ConceptXError
from conceptx_hub.adapting.comparing import Comparison
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit.samples import require_both_sides, sample_cautions
from conceptx_hub.data.corpus import Corpus

TOXIC = np.arange(1000) % 5 == 0
CORPUS = Corpus([f"row {at}" for at in range(1000)], TOXIC * 1.0)
NOISE = np.random.default_rng(0).normal(size=1000)


def model(skill, threshold):
    scores, none = skill * TOXIC + NOISE, np.zeros(1000, dtype=bool)
    return Verdicts(scores[:, None], scores >= threshold, none, np.where(TOXIC, "insult", "no kind"), *[none] * 3)


def compared(corpus, old, new, remove_from=(9, 9)):
    actions = (
        np.select([one.toxicity >= least, one.flagged], ["remove", "review"], "allow")
        for one, least in zip((old, new), remove_from, strict=True)
    )
    return Comparison.of(corpus, old, new, tuple(actions), 0.05)


@pytest.mark.parametrize(
    ("new", "outcome"),
    [
        (model(2, 1.5), "unclear"),
        (model(2.001, 1.5), "unclear"),
        (model(3, 1.5), "better"),
        (model(1, 1.5), "worse"),
        (model(3, -1), "worse"),  # It ranks better, and flags nearly everything.
        (model(2, 9), "worse"),
    ],
)
def test_the_outcome(new, outcome):
    assert compared(CORPUS, model(2, 1.5), new).outcome == outcome


def test_a_better_ranking_is_no_gain_if_the_only_verdicts_that_change_go_wrong():
    old = model(2, 1.5)
    lost = np.isin(np.arange(1000), np.flatnonzero(old.flagged & TOXIC)[:2])
    comparison = compared(CORPUS, old, replace(model(3, 1.5), flagged=old.flagged & ~lost))
    assert comparison.measures["auc"]["change"]["low"] > 0.02
    assert comparison.outcome == "unclear"


def test_removing_too_many_harmless_rows_is_a_loss():
    old, new = model(2, 1.5), model(3, 1.5)
    assert compared(CORPUS, old, new, (3, 3)).outcome == "better"
    assert compared(CORPUS, old, new, (3, 1.5)).outcome == "mixed"
    same_verdicts = compared(CORPUS, old, old, (3, 1.5))
    assert same_verdicts.outcome == "worse"
    assert same_verdicts.action_counts()["remove"]["new"]["harmless"] == (NOISE[~TOXIC] >= 1.5).sum()


def test_better_verdicts_with_a_worse_ranking_are_mixed():
    assert compared(CORPUS, model(3, -1), model(2, 1.5)).outcome == "mixed"


def test_the_figures_equal_scikit_learns_and_the_intervals_are_paired():
    old, new = model(2, 1.5), model(2.2, 1.7)
    comparison = compared(CORPUS, old, new)
    auc, f1 = comparison.measures["auc"], comparison.measures["f1"]
    assert auc["change"]["value"] == pytest.approx(
        roc_auc_score(TOXIC, new.toxicity) - roc_auc_score(TOXIC, old.toxicity), abs=1e-4
    )
    assert f1["new"]["value"] == pytest.approx(f1_score(TOXIC, new.flagged), abs=1e-4)
    assert auc["new"]["low"] < auc["old"]["high"]
    assert auc["change"]["low"] > 0
    passed = int((old.flagged & ~new.flagged).sum())
    assert comparison.changed_kinds() == [{"now": "passed", "kind": "no kind", "rightly": passed, "wrongly": 0}]
    assert {one["row"] - 1 for one in comparison.differences()} == set(np.flatnonzero(old.flagged != new.flagged))


def test_two_models_that_flag_no_harmless_row_cannot_be_told_apart():
    comparison = compared(CORPUS.select(~TOXIC), model(2, 9).select(~TOXIC), model(3, 9).select(~TOXIC))
    assert (comparison.outcome, comparison.measures["auc"]["change"]["value"]) == ("unclear", None)


def test_rows_that_the_models_own_verdicts_picked_are_recognised():
    flags = model(2, 1.5).flagged
    assert sample_cautions(TOXIC, flags, 0.05) == []
    assert sample_cautions(TOXIC, flags, 0.01) != []
    for rows, cause in ((flags != TOXIC, "overturned"), (flags, "review queue")):
        with pytest.raises(ConceptXError, match=cause):
            require_both_sides(TOXIC[rows], flags[rows])


def test_no_model_is_better_on_one_class_or_on_overturned_verdicts():
    old, nothing = model(2, 1.5), model(2, 9)
    for rows in (~TOXIC, old.flagged != TOXIC):
        comparison = compared(CORPUS.select(rows), old.select(rows), nothing.select(rows))
        assert (comparison.verdicts_changed, comparison.outcome) == ({1}, "unclear")
