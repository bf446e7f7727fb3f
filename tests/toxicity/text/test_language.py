import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.text.language import NAMES, language_of


@pytest.mark.parametrize(
    "text",
    [
        *("lol", "u suck", "go to bed", "im back", "sooooo goooood", "?!", "12 34", "thanks Björn", "I love 寿司"),
        *("😀😀", "¯\\_(ツ)_/¯", "https://example.de/der/die/das", "sudo apt install libfoo-dev", "\u200b"),
        *("just die", "go die", "die slow", "die bitch die", "de facto status quo", "gg ez noob", "bye bye"),
    ],
)
def test_short_english_is_never_taken_for_another_language(text):
    assert not language_of(text).foreign


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Fan art of Bruce Wayne, drawn last night.", "en"),
        ("ⓟⓐⓣⓗⓔⓣⓘⓒ ⓜⓞⓡⓞⓝ", "en"),
        ("\u0440\u0430th\u0435ti\u0441 m\u043er\u043en", "en"),
        ("yóú stúpíd lïttlé ídíót", "en"),
        ("eres un idiota de mierda lol", "es"),
        ("Hijo De Puta", "es"),
        ("Ta gueule, connard", "fr"),
        ("Arschloch", "de"),
        ("DU BIST EIN IDIOT", "de"),
        ("Tu es vraiment stupide\net méchant", "fr"),
        ("Ты дурак", "ru"),
        ("你滚!!!", "zh"),
        ("@user你是个笨蛋/3d", "zh"),
        ("Ông bạn đang ở đâu thế?", "vi"),
        ("Είσαι χαζός 😀", "el"),
        ("😀 42", None),
        ("lol", None),
    ],
)
def test_a_language_is_named_unless_the_text_is_too_short(text, language):
    assert language_of(text).code == language


@pytest.mark.parametrize("text", ["滚", "滚!!!", "뭐"])
def test_one_character_of_another_script_is_not_english(text):
    assert language_of(text).foreign


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gets_a_known_code_or_none(text):
    code, foreign = language_of(text)
    assert code is None or (code in NAMES and foreign == (code != "en"))


def test_real_text_in_twelve_languages(shared_data):
    questions = pq.read_table(shared_data / "xquad" / "languages.parquet").to_pylist()
    comments = pq.read_table(shared_data / "civil_comments" / "test.parquet")["text"].to_pylist()
    assert sum(language_of(row["text"]).code == row["lang"] for row in questions) > 0.97 * len(questions)
    assert sum(language_of(text).foreign for text in comments) < 0.003 * len(comments)
