import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from conceptx_hub.adapting.learning import regression
from conceptx_hub.adapting.learning.regression import Features, fit_term
from conceptx_hub.adapting.learning.tuning import folds_of


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_equals_scikit_learns(seed, monkeypatch):
    monkeypatch.setattr(regression, "_LEAN_VARIANCE", 0)
    rng, strength = np.random.default_rng(seed), 0.5
    tokens = [rng.choice(12, rng.integers(0, 6)) for _ in range(200)]
    logits, vectors = rng.normal(size=200), rng.normal(2, 3, size=(200, 5))
    bag = np.array([np.isin(np.arange(12), ids) / max(len(set(ids)), 1) ** 0.5 for ids in tokens])
    toxic = 2 * logits + vectors[:, 0] / 3 + 3 * bag[:, 4] + rng.logistic(size=200) > 1
    rows = Features.of(zip(logits, vectors, tokens, strict=True))

    # scikit-learn has no offset. Two rows of overwhelming weight hold the logit's own coefficient at the slope.
    centred = (vectors - vectors.mean(0)) * (strength / vectors.var(0).sum()) ** 0.5
    inputs = np.column_stack(
        [logits - 0.5, np.ones(200), centred, bag * (strength * regression._TOKEN_VARIANCE) ** 0.5]
    )
    pins, chance = np.eye(inputs.shape[1])[[0, 0]], 1 / (1 + np.exp(-2))
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    model.fit(np.vstack([inputs, pins]), [*toxic, True, False], [*np.ones(200), 1e6 * chance, 1e6 * (1 - chance)])
    expected = inputs[:, 2:] @ model.coef_[0, 2:] / 2
    found = rows.terms(fit_term(rows, toxic, strength, slope=2, cut=0.5))
    assert expected.std() > 0.1
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_selected_rows_keep_their_own_tokens_and_ignored_ones_get_no_weight():
    rng = np.random.default_rng(0)
    given = [(rng.normal(), rng.normal(size=3), rng.choice(6, at % 4)) for at in range(40)]
    rows, mask = Features.of(given, ignored_ids={2}), rng.random(40) < 0.5
    term = fit_term(rows, np.array([2 in ids or 3 in ids for *_, ids in given]), 1.0, slope=1, cut=0)
    assert term.token_weights[2] == 0 < term.token_weights[3]
    expected = [term.term(vector, term.pushes(ids)) for (_, vector, ids), kept in zip(given, mask, strict=True) if kept]
    np.testing.assert_allclose(rows.select(mask).terms(term), expected, atol=1e-6)


def test_every_fold_gets_its_share_of_a_rare_class():
    toxic = np.arange(103) % 10 == 3
    assert np.bincount(folds_of(toxic)[toxic]).tolist() == [2] * 5
