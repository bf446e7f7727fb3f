from itertools import accumulate, pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.scoring.windows import sentence_around, sentence_edges, sentence_windows

EDGES = st.lists(st.integers(1, 30) | st.integers(1, 300), min_size=1, max_size=40).map(
    lambda lengths: [0, *accumulate(lengths)]
)


@settings(max_examples=100, derandomize=True)
@given(EDGES, st.sampled_from([14, 96]))
def test_windows_hold_every_token_and_every_sentence_that_fits_at_linear_cost(edges, size):
    windows = sentence_windows(edges, size)
    assert {token for start, end in windows for token in range(start, end)} == set(range(edges[-1]))
    assert all(0 < end - start <= size for start, end in windows)
    assert sum(end - start for start, end in windows) <= 2.5 * edges[-1]
    for first, last in pairwise(edges):
        assert last - first > size or any(start <= first and last <= end for start, end in windows)


@settings(max_examples=100, derandomize=True)
@given(EDGES, st.data())
def test_the_sentence_around_a_token_holds_it_and_crosses_no_edge(edges, data):
    token = data.draw(st.integers(0, edges[-1] - 1))
    start, end = sentence_around(edges, token, 96)
    assert start <= token < end <= start + 48
    assert not any(start < edge < end for edge in edges)
    assert end - start == 48 or {start, end} <= set(edges)


def test_sentences_end_at_stops_and_line_breaks_but_not_inside_numbers():
    text = 'Dr. Lee paid 3.50 today. He said "that is dear!" and left it there\nSo it goes.'
    starts = [0, *(at + 1 for at, character in enumerate(text) if character.isspace())]
    edges = sentence_edges(text, np.array([starts, starts]).T)
    assert [text.split()[edge] for edge in edges[:-1]] == ["Dr.", "He", "and", "So"]
