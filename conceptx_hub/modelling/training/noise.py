"""Changes to a training text that must not change its labels."""

import re
import string
import unicodedata

import numpy as np

from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.spelling import content_words, respell

_SHORT = 160  # Characters.
_CALM = 0.05  # The most toxicity of a text that counts as harmless.
_NEIGHBOUR = 320  # Characters.
_WORDS_IN_A_NAME = 5
_NAME_SHAPES = ("{name}", "{name}", "{name}{n}", "{name}{n}", "{name}_{n}", "xX{name}Xx", "@{name}")
_WORD, _ACCENT = re.compile(r"[^\W_]+"), re.compile("[\u0300-\u036f]")
# From U+0430 on; then the further letters of Russian and Ukrainian, and Polish and Turkish ones with no accent to drop.
_LATIN = "a,b,v,g,d,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,h,ts,ch,sh,sch,,y,,e,yu,ya,yo,ye,i,yi,l,i"
_ROMANISED = dict(zip([*range(0x430, 0x450), 0x451, 0x454, 0x456, 0x457, 0x142, 0x131], _LATIN.split(","), strict=True))
_FRIENDLY_FACES = "😂🤣😊😀😅😍😭😢🙏👍👏🎉🔥✅🤔💯👀💪🙌😎🥰😉✨"
_ONSETS = [*"bbcddfgghjkkllmmnnpprrsstttvwyz", "ch", "sh", "kr", "br", "gl", "zh", "st", "qu", ""]
_VOWELS = [*"aaeeiioouy", "oo", "ee", "ai", "ou"]
_CODAS = ["", "", "", *"nrlxksmtzgd", "ck", "gg", "nk", "ts"]
_SHAPES = ("{a}", "{a}", "{A}", "{A}", "{U}", "@{a}", "{a}_{b}()", "{a}.{b}", "#{A}", "{A}{n}", "https://{a}.com/{b}")


def _pick(options: str | list[str] | tuple[str, ...], rng: np.random.Generator) -> str:
    return options[rng.integers(len(options))]


def _made_up(rng: np.random.Generator) -> str:
    return "".join(_pick(_ONSETS, rng) + _pick(_VOWELS, rng) + _pick(_CODAS, rng) for _ in range(rng.integers(1, 4)))


def _rare_word(rng: np.random.Generator) -> str:
    """Make up a name, a handle, an identifier or a link."""
    one, other = _made_up(rng), _made_up(rng)
    return _pick(_SHAPES, rng).format(a=one, A=one.title(), U=one.upper(), b=other, n=rng.integers(1000))


def _with_rare_word(text: str, rng: np.random.Generator) -> str:
    words = text.split(" ")
    words.insert(int(rng.integers(len(words) + 1)), _rare_word(rng))
    return " ".join(words)


def _with_word_replaced(text: str, rng: np.random.Generator) -> str:
    words = content_words(text)
    return text.replace(_pick(words, rng), _made_up(rng) + _pick(("", "", "s", "ers"), rng), 1) if words else text


def _respelled(text: str, rng: np.random.Generator) -> str:
    """Respell a few words or, in a short text, often all: a few would seldom be the ones that an abuser hides."""
    if len(words := _WORD.findall(text.replace("'", ""))) <= _WORDS_IN_A_NAME and words and rng.random() < 0.3:
        return _as_user_name(words, rng)
    return respell(text, 1.0 if len(text) <= _SHORT and rng.random() < 0.45 else rng.random() / 2, rng)


def _as_user_name(words: list[str], rng: np.random.Generator) -> str:
    case = (str.capitalize, str.lower)[rng.integers(2)]
    name = _pick(("", "", "_", "_", ".", "-"), rng).join(map(case, words))
    return _pick(_NAME_SHAPES, rng).format(name=name, n=rng.integers(10 ** rng.integers(1, 5)))


def _in_plain_letters(text: str, _rng: np.random.Generator) -> str:
    """Type as on an English keyboard: Cyrillic in Latin letters, and no accents."""
    typed = unicodedata.normalize("NFD", text.lower().translate(_ROMANISED))
    return unicodedata.normalize("NFC", _ACCENT.sub("", typed))


def _with_emoji(text: str, rng: np.random.Generator) -> str:
    plants_food_and_sport = chr(rng.integers(0x1F330, 0x1F3D0))
    emoji = (_pick(_FRIENDLY_FACES, rng) if rng.random() < 0.75 else plants_food_and_sport) * int(rng.integers(1, 4))
    return f"{text} {emoji}" if rng.random() < 0.85 else f"{emoji} {text}"


def _in_capitals(text: str, rng: np.random.Generator) -> str:
    if len(text) <= _SHORT and rng.random() < 0.7:
        return text.upper()
    return " ".join(word.upper() if rng.random() < 0.2 else word for word in text.split(" "))


def _as_title(text: str, _rng: np.random.Generator) -> str:
    return string.capwords(text) if len(text) <= _SHORT else text


def _as_chat(text: str, _rng: np.random.Generator) -> str:
    return text.lower().replace("'", "").rstrip(string.punctuation) or text


_STYLES = (_with_rare_word, _with_rare_word, _with_emoji, _in_capitals, _as_title, _as_chat, _in_plain_letters)


def _among(text: str, calm: list[str], rng: np.random.Generator) -> str:
    if rng.random() < 0.25:
        return _pick(("> {}\n\n{}", '"{}"\n{}'), rng).format(" ".join(calm), text)
    calm.insert(int(rng.integers(len(calm) + 1)), text)
    return _pick((" ", " ", "\n\n"), rng).join(calm)


def add_noise(texts: list[str], labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> list[str]:
    """Respell or restyle some texts, and set some among harmless ones, whatever their labels, so noise is no clue.

    Abuse has unfamiliar words of its own. So that those alone are no clue, calm texts also lose a word to one.
    """
    harmless = [text for text, label in zip(texts, labels[:, 0], strict=True) if label <= _CALM]
    neighbours = [text for text in harmless if len(text) <= _NEIGHBOUR]
    noisy = []
    for text, toxicity in zip(texts, labels[:, 0], strict=True):
        if toxicity <= _CALM and recipe.restyled and rng.random() < recipe.restyled / 2:
            text = _with_word_replaced(text, rng)
        if rng.random() < recipe.respelled:
            text = _respelled(text, rng)
        if rng.random() < recipe.restyled:
            text = _STYLES[rng.integers(len(_STYLES))](text, rng)
        if neighbours and rng.random() < recipe.joined:
            text = _among(text, [_pick(neighbours, rng) for _ in range(rng.integers(1, 7))], rng)
        noisy.append(text)
    return noisy
