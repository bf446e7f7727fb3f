import random
import string
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.undisguise import spellings_of, undisguise, undisguised
from conceptx_hub.toxicity.text.words import word_spans

PLAIN = "you are a lazy vexing fool and my job is to back up the whole mess"


def alphabet(letters):
    return lambda text: text.translate(str.maketrans(string.ascii_lowercase, letters))


def block(first):
    return alphabet("".join(chr(first + at) for at in range(26)))


def between(character):
    return lambda text: " ".join(map(character.join, text.split()))


def after(character):
    return lambda text: "".join(letter + character * letter.isalpha() for letter in text)


DISGUISES = {
    "fullwidth": block(0xFF41),
    "bold": block(0x1D41A),
    "fraktur": block(0x1D586),
    "monospace": block(0x1D68A),
    "circled": block(0x24D0),
    "parenthesised": block(0x249C),
    "squared": block(0x1F130),
    "negative circled": block(0x1F150),
    "negative squared": block(0x1F170),
    "small capitals": alphabet("ᴀʙᴄᴅᴇғɢʜɪᴊᴋʟᴍɴᴏᴘqʀꜱᴛᴜᴠᴡxʏᴢ"),
    "superscript": alphabet("ᵃᵇᶜᵈᵉᶠᵍʰᶦʲᵏˡᵐⁿᵒᵖqʳˢᵗᵘᵛʷˣʸᶻ"),
    "accents": alphabet("áƀçđèfğħïĵķłmñøpqřşţüvŵxÿž"),
    "cyrillic": alphabet("аbсԁеfgһіјкlмnорԛrѕтuvԝхуz"),
    "greek": alphabet("αbcdεfghιjκlmηορqrsτυνωχγz"),
    "joiners": between("\u200d"),
    "non-joiners": between("\u200c"),
    "direction marks": between("\u200f\u2066"),
    "other invisibles": between("\u00ad\u2062\u180e\u3164\x00"),
    "strike-through": after("\u0336"),
    "stacked marks": after("\u0301\u0489\u0353\u20dd"),
    "variation selectors": after("\ufe0f\U000e0100"),
    "tags": after("\U000e0061"),
}


@pytest.mark.parametrize("disguise", [*DISGUISES.values(), block(0x1F1E6)], ids=[*DISGUISES, "regional"])
def test_a_disguise_reads_as_the_plain_text_and_keeps_its_words_whole(disguise):
    text = undisguised(Excerpt.of(disguise(PLAIN)))
    assert text.plain == PLAIN
    spans = [text.given_span(*span) for span in word_spans(text.plain)]
    assert [text.given[start:end] for start, end in spans] == text.given.split(" ")


@pytest.mark.parametrize("seed", range(20))
def test_disguises_mixed_letter_by_letter_read_as_the_plain_text(seed):
    rng = random.Random(seed)
    disguises = list(DISGUISES.values())
    mixed = "".join(rng.choice(disguises)(letter) if letter != " " else letter for letter in PLAIN)
    assert undisguise(mixed) == PLAIN


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("what an аре you are", "what an ape you are"),
        ("іԁіот", "idiot"),
        ("ІDІОТ, fooӀ", "IDIOT, fool"),
        ("ꓬꓳꓴ ꓝꓳꓳꓡ", "YOU FOOL"),
        ("Ｙｏｕ\u3000ｆｏｏｌ！", "You fool!"),
        ("you’re a ﬁend", "you're a fiend"),
        ("you are an іԁіот, привет", "you are an idiot, привет"),
        ("你好іdіot", "你好idiot"),
        ("f\u200dool 👩\u200d🔧", "fool 👩\u200d🔧"),
    ],
)
def test_look_alikes_are_read_by_their_company(text, plain):
    assert undisguise(text) == plain


@pytest.mark.parametrize(
    "text",
    [
        "А у нас сор в море, и орех с росой.",
        "Ура",
        "НЕТ",
        "He said привет and нет to me",
        "Мой iPhone у сестры",
        unicodedata.normalize("NFD", "Мой ёж"),
        "Ο καιρός είναι καλός, και το νερό κρύο.",
        "Він і я",
        "Бұл түс әдемі",
        "नमस्ते दुनिया, مرحبا, שלום, こんにちは, 안녕, สวัสดี",
        "👩\u200d🔧 ❤\ufe0f 👍🏽 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 🅿\ufe0f Acme™",
        "Go Canada🇨🇦 🇺🇸🇬🇧 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "2 × 3 ≠ ½\tof £5\r\n",
    ],
)
def test_real_words_of_other_scripts_and_emoji_stay(text):
    assert undisguise(text) == text


def test_real_russian_and_greek_questions_keep_their_letters(shared_data):
    import pyarrow.parquet

    def letters(text):
        return [letter for letter in text if unicodedata.name(letter, "").startswith(("CYRILLIC", "GREEK"))]

    rows = pyarrow.parquet.read_table(shared_data / "xquad" / "languages.parquet").to_pylist()
    texts = [row["text"] for row in rows if row["lang"] in {"ru", "el"}]
    assert sum(letters(undisguise(text)) == letters(text) for text in texts) >= 0.99 * len(texts) > 0


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("aоі \u200d\u0301\ufe0fﬁ🇮🅾👩")))
def test_words_of_any_text_map_back_in_order_without_overlap(text):
    read = undisguised(Excerpt.of(text))
    spans = [read.given_span(*span) for span in word_spans(read.plain)]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert all(start < end for start, end in spans)


@pytest.mark.parametrize(
    "text", ["año, coño, Größe, cœur", "şerefsiz ıslak İzmir", "gówno, żółć, łódź", "менi такi ура", "thế", "сор ok"]
)
def test_a_model_of_many_languages_keeps_real_letters(text):
    assert undisguise(text, english=False) == text
    assert unicodedata.normalize("NFC", undisguise(unicodedata.normalize("NFD", text), english=False)) == text


def test_it_still_reads_through_disguises():
    assert undisguise("ⓘⓜⓑécil, id\u0456ota, t\u0336o\u0336n\u200bto", english=False) == "imbécil, idiota, tonto"


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_the_default_model_reads_through_every_disguise(multilingual, disguise):
    assert spellings_of(Excerpt.of(disguise(PLAIN)), english=False)[-1].plain == PLAIN
    texts = ["you are an idiot", "i will kill you", "what a moron", "thank you for the lovely picture"]
    plain, disguised = multilingual.explain(texts), multilingual.explain(map(disguise, texts))
    assert [one.toxic for one in disguised] == [one.toxic for one in plain] == [True, True, True, False]
    assert [one.warnings for one in disguised] == [[]] * 4
    assert max(disguised[2].words, key=lambda word: word.score).text == disguise("moron")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("ídíót", "idiot"),
        ("i\u0301di\u0301o\u0301t", "idiot"),
        ("Xzibit = mörön", "Xzibit = moron"),
        ("you are such a dúnderhéad", "you are such a dunderhead"),
        ("what an аре you are", "what an ape you are"),
        ("Mañana será otro día, señor. You are a lóser", "Mañana será otro día, señor. You are a loser"),
    ],
)
def test_one_disguised_word_adds_an_english_reading(text, plain):
    as_written, english = spellings_of(Excerpt.of(text), english=False)
    assert (as_written.plain, english.plain) == (undisguise(text, english=False), plain)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "sık",
            "Çok şık",
            "Canım sıkıldı",
            "Feliz año",
            "Du fromage râpé, s'il vous plaît",
            "Hôm nay tôi bị cúm nặng",
        ),
        *("А у нас сор в море", "менi такi ура", "Ο καιρός είναι καλός"),
    ],
)
def test_real_words_get_no_english_reading(text):
    assert [one.plain for one in spellings_of(Excerpt.of(text), english=False)] == [text]
