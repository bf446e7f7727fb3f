import numpy as np
import pytest

from conceptx_hub.audit.own_concept.influence import answer, by_removal
from conceptx_hub.audit.own_concept.words import versions_of

NO_GRADIENT = {"value": 0.0, "random_low": -0.1, "random_high": 0.1}


def answers(effect):
    """Answer for noisy scores, from which the concept's words take `effect` more than any others."""
    rng = np.random.default_rng(0)
    for _ in range(300):
        whole, versions = np.full(20, 0.5), rng.normal(0.5, 0.15, (20, 5))
        versions[:, 0] -= effect
        yield answer(by_removal(whole, versions, 0.5, rng), NO_GRADIENT)


def test_noise_is_rarely_a_finding_and_an_effect_nearly_always():
    assert sum(found != "none" for found in answers(0)) <= 9
    assert sum(found == "raises" for found in answers(0.3)) >= 291
    assert sum(found == "lowers" for found in answers(-0.3)) >= 291


@pytest.mark.parametrize(
    ("effect", "spread", "expected"),
    [
        (0.053, 0.05, "close"),
        (0.047, 0.05, "close"),
        (-0.053, 0.05, "close"),
        (0.053, 0.002, "raises"),
        (0.09, 0.05, "raises"),
        (0.025, 0.02, "slight"),
    ],
)
def test_an_effect_must_clear_the_bar_by_more_than_its_own_uncertainty(effect, spread, expected):
    whole, versions = np.full(40, 0.3), np.full((40, 5), 0.3)
    versions[:, 0] -= effect + spread * np.tile([-1, 1], 20)
    assert answer(by_removal(whole, versions, 0.5, np.random.default_rng(0)), NO_GRADIENT) == expected


def test_versions_lack_whole_words_and_as_many_others():
    examples = ["Tax", "No such word here", "The TAX on taxis, bread and milk is a bad tax."]
    (only,) = versions_of(examples, {"tax"}, np.random.default_rng(0))
    assert (only.row, only.without_concept) == (2, "The on taxis, bread and milk is a bad .")
    for text in only.without_others:
        assert "TAX" in text
        assert sum(word in text for word in ("taxis", "bread", "milk", "bad")) == 2
