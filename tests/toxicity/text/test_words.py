import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.text.words import word_spans


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("😀你就是个白痴。OK", "😀 你 就是 个 白痴 OK"),
        ("本当にバカだな、スーパーで死ね", "本当 に バカ だな スーパー で 死ね"),
        ("तुम बेवकूफ़ हो।", "तुम बेवकूफ़ हो"),
        ("أنتَ غبيٌّ، جداً", "أنتَ غبيٌّ جداً"),
        ("너 진짜 바보야?", "너 진짜 바보야"),
    ],
)
def test_each_script_is_cut_into_its_words(text, words):
    assert [text[start:end] for start, end in word_spans(text)] == words.split()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("白痴的𠮷々〇はねばバカｶﾞー\u3099⺀🈀㋐", min_size=1).map("中{}".format))
def test_unspaced_words_cover_their_text_exactly(text):
    assert "".join(text[start:end] for start, end in word_spans(text)) == text
