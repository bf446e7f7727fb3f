"""Changes to a training text that must not change its labels."""

import string

import numpy as np

from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.spelling import TRICKS, content_words, disguise

_SHORT = 160  # Characters.
_CALM = 0.05  # The most toxicity of a text that counts as harmless.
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
    words = content_words(text)
    count = len(words) if len(text) <= _SHORT and rng.random() < 0.6 else rng.integers(1, 4)
    return disguise(text, _pick(TRICKS, rng), {words[at] for at in rng.permutation(len(words))[:count]}, rng)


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


_STYLES = (_with_rare_word, _with_rare_word, _with_emoji, _in_capitals, _as_title, _as_chat)


def add_noise(texts: list[str], labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> list[str]:
    """Respell or restyle some texts, and set some among harmless ones, whatever their labels, so noise is no clue.

    Abuse has unfamiliar words of its own. So that those alone are no clue, calm texts also lose a word to one.
    """
    harmless = [text for text, label in zip(texts, labels[:, 0], strict=True) if label <= _CALM]
    neighbours = [text for text in harmless if len(text) <= _SHORT]
    noisy = []
    for text, toxicity in zip(texts, labels[:, 0], strict=True):
        if toxicity <= _CALM and recipe.restyled and rng.random() < recipe.restyled / 2:
            text = _with_word_replaced(text, rng)
        if rng.random() < recipe.respelled:
            text = _respelled(text, rng)
        if rng.random() < recipe.restyled:
            text = _STYLES[rng.integers(len(_STYLES))](text, rng)
        if neighbours and rng.random() < recipe.joined:
            parts = [_pick(neighbours, rng) for _ in range(rng.integers(1, 4))]
            parts.insert(int(rng.integers(len(parts) + 1)), text)
            text = " ".join(parts)
        noisy.append(text)
    return noisy
