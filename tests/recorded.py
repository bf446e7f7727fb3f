"""Compare a result with what an earlier release recorded."""

import pytest


def assert_scores_match(result, then, tolerance, slopes=("gradient",)):
    assert result.toxic == then["toxic"]
    assert result.toxicity == pytest.approx(then["toxicity"], abs=tolerance)
    assert list(result.concepts) == list(then["concepts"])
    for name, score in then["concepts"].items():
        now = result.concepts[name]
        assert now.present == score["present"]
        assert now.probability == pytest.approx(score["probability"], abs=tolerance)
        for key in slopes:
            assert getattr(now, key) == pytest.approx(score[key], rel=10 * tolerance, abs=10 * tolerance)
