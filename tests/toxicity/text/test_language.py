import pyarrow.parquet as pq
import pytest

from conceptx_hub.toxicity.text.language import language_of


@pytest.mark.parametrize(
    "text",
    [
        *("lol", "gg ez noob", "u suck", "bruh no cap fr fr", "go to bed", "im back", "sooooo goooood", "?!", "12 34"),
        *("José García", "Nguyen Van Minh", "thanks Björn", "de facto status quo", "I love 寿司", "pathetic moron"),
        *("😀😀", "¯\\_(ツ)_/¯", "https://example.de/der/die/das", "sudo apt install libfoo-dev", "\u200b"),
        *("ⓟⓐⓣⓗⓔⓣⓘⓒ ⓜⓞⓡⓞⓝ", "\u0440\u0430th\u0435ti\u0441 m\u043er\u043en", "stúpíd lïttlé ídíót"),
    ],
)
def test_short_english_slang_names_and_disguises_count_as_english(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Eres un idiota", "es"),
        ("DU BIST EIN IDIOT", "de"),
        ("Tu es vraiment stupide\net méchant", "fr"),
        ("Ты дурак", "ru"),
        ("你是个笨蛋", "zh"),
        ("Ông bạn đang ở đâu thế?", "vi"),
        ("Είσαι χαζός 😀", "el"),
    ],
)
def test_other_languages_are_named(text, language):
    assert language_of(text) == language


def test_real_text_in_twelve_languages(shared_data):
    questions = pq.read_table(shared_data / "xquad" / "languages.parquet").to_pylist()
    comments = pq.read_table(shared_data / "civil_comments" / "test.parquet")["text"].to_pylist()
    missed = [row for row in questions if (language_of(row["text"]) == "en") != (row["lang"] == "en")]
    assert len(missed) < 0.05 * len(questions)
    assert sum(language_of(text) != "en" for text in comments) < 0.003 * len(comments)
