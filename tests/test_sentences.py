import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.sentences import split_sentences
from conceptx_hub.service.perspective.comments import utf16_spans


@pytest.mark.parametrize(
    "pieces",
    [
        ["One. ", "two?! ", '"Three." ', "Four"],
        ["Ask Dr. J. Smith, e.g. at example.com, about 3.5 of them. ", "So do I. ", "Good.\n"],
        ["\n\nA line\r\n\r\n", "Another… ", "(Yes.) ", "🙂"],
        ["你好。", "「再见。」", "好"],
        ["Acme Inc. paid on Jan. 3 at 5 p.m. for vol. 2. ", "No. ", "It did not."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(pieces):
    assert split_sentences("".join(pieces)) == pieces


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text('aA.!)"。 \n\r\x1c\x85\u2028🙂é').filter(str.strip))
def test_spans_cover_the_text_in_utf16_and_none_is_blank(text):
    pieces, units = split_sentences(text), text.encode("utf-16-le")
    assert "".join(pieces) == text
    assert all(piece.strip() for piece in pieces)
    assert [units[2 * begin : 2 * end].decode("utf-16-le") for begin, end in utf16_spans(pieces)] == pieces
