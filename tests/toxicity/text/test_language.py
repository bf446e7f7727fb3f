import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.manifest import MULTILINGUAL, Manifest
from conceptx_hub.toxicity.text.language import NAMES, is_plainly_english, is_unread, language_of

READ_BY_DEFAULT = Manifest.load(MULTILINGUAL).languages
QUOTATION = "> The council will vote on the new budget next week, and everyone is welcome to come.\n\n"


def warned(text, languages):
    return is_unread(text, language_of(text), languages)


@pytest.mark.parametrize(
    "text",
    [
        *("lol", "u suck", "go to bed", "im back", "sooooo goooood", "?!", "12 34", "thanks Björn", "I love 寿司"),
        *("😀😀", "¯\\_(ツ)_/¯", "https://example.de/der/die/das", "sudo apt install libfoo-dev", "\u200b"),
        *("just die", "go die", "die slow", "die bitch die", "de facto status quo", "gg ez noob", "bye bye"),
        *("hahahaha", "kys", "ಠ_ಠ", "lmao wtf bruh", "Great post. Cheers, Pieter", '<div class="der die das">ok</div>'),
    ],
)
def test_short_english_is_never_taken_for_another_language(text):
    assert not language_of(text).foreign
    assert not warned(text, ["en"])
    assert not warned(text, READ_BY_DEFAULT)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Fan art of Bruce Wayne, drawn last night.", "en"),
        ("ⓟⓐⓣⓗⓔⓣⓘⓒ ⓜⓞⓡⓞⓝ", "en"),
        ("\u0440\u0430th\u0435ti\u0441 m\u043er\u043en", "en"),
        ("yóú stúpíd lïttlé ídíót", "en"),
        ("eres un idiota de mierda lol", "es"),
        ("Hijo De Puta", "es"),
        ("Ferme ta gueule, espèce de connard", "fr"),
        ("Eres un imbécil.", None),
        ("main tujhe jaan se maar dunga", None),
        ("bạn tên là gì", "vi"),
        (f'<div style="{"color: red; " * 100}">Vielen Dank f&uuml;r die <b>Hil</b>fe</div>', "de"),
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


@pytest.mark.parametrize(
    "text",
    [
        "Te mataré cuando te vea",
        "Du elender Hurensohn",
        "siktir git buradan hemen",
        "Ich bring dich um",
        "Eres un imbécil.",
        "Ты дурак",
        "滚",
    ],
)
@pytest.mark.parametrize("form", ["{}", QUOTATION + "{}", "<blockquote>Thanks for all of the help</blockquote>{}"])
def test_only_an_english_model_warns_of_a_language_that_the_default_reads(text, form):
    text = form.format(text)
    assert (warned(text, ["en"]), warned(text, READ_BY_DEFAULT), is_plainly_english(text)) == (True, False, False)


def test_a_foreign_clause_is_noticed_in_an_english_sentence():
    assert warned('You wrote "the council will vote on the budget next week" te mataré cuando te vea', ["en"])


@pytest.mark.parametrize("text", ["Jag ska döda dig", "Jsi úplný blbec", "βλάκα", "โง่", QUOTATION + "Είσαι χαζός"])
def test_a_language_outside_a_models_own_is_warned_of_even_without_a_name(text):
    assert warned(text, READ_BY_DEFAULT)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("You idiot", True),
        ("<p>Nice post, thanks!</p>", True),
        ("you are an ídíót", True),
        ("ok", False),
        ("😀", False),
    ],
)
def test_english_is_plain_only_with_enough_to_go_by(text, plain):
    assert is_plainly_english(text) == plain


def test_short_real_comments_are_seldom_warned_of_or_misnamed(shared_data):
    def rows(name):
        return pq.read_table(shared_data / name / "validation.parquet").to_pylist()

    chat = [row["text"] for row in rows("conda")]
    assert sum(warned(text, READ_BY_DEFAULT) for text in chat) < 0.005 * len(chat)
    assert sum(warned(text, ["en"]) for text in chat) < 0.06 * len(chat)
    starts = [(" ".join(row["text"].split()[:3])[:25], row["lang"]) for row in rows("multilingual/textdetox")]
    assert sum(warned(text, READ_BY_DEFAULT) for text, _ in starts) < 0.005 * len(starts)
    assert sum(language_of(text).code not in (code, None) for text, code in starts) < 0.02 * len(starts)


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


def test_many_english_words_settle_the_language_only_where_all_are_in_plain_letters():
    english = "please read the whole story before you tell other people what they should think about this"
    assert language_of(english) == ("en", False)
    assert language_of(english + "我们今天下午一起去图书馆看书然后回家吃饭" * 40).code != "en"
