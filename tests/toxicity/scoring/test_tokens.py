import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.scoring.batches import sorted_batches
from conceptx_hub.toxicity.scoring.preparation import prepare
from conceptx_hub.toxicity.text.words import word_spans


@pytest.mark.parametrize("words", [1, 254, 255, 300, 5000])
def test_windows_cover_every_token_at_linear_cost(explainer, words):
    [encoded] = prepare(explainer.scorer.backend.tokenizer, " a" * words, explainer.scorer.manifest)
    spans = [range(*part) for part in encoded.parts]
    assert set().union(*spans) == set(range(words))
    assert max(map(len, encoded.windows)) <= 256
    assert sum(map(len, spans)) <= 2.5 * words


def test_disguised_words_stay_whole():
    text = "f**l, id!ot; $tupid (l0ser) half-wit! get_lost"
    assert [text[a:b] for a, b in word_spans(text)] == ["f**l", "id!ot", "$tupid", "l0ser", "half-wit", "get_lost"]


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.integers(2, 256), max_size=80))
def test_batches_hold_each_row_once_within_the_budget(lengths):
    batches = sorted_batches(lengths, 512)
    assert sorted(row for rows in batches for row in rows) == list(range(len(lengths)))
    assert all(len(rows) * max(lengths[row] for row in rows) <= 512 for rows in batches)
