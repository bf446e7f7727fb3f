import re
from dataclasses import replace

import numpy as np

from conceptx_hub.modelling.training.noise import add_noise
from conceptx_hub.modelling.training.recipes import RECIPES

TEXTS = ["Thanks for the lovely photos."] * 300


def test_harmless_and_toxic_rows_get_the_same_noise():
    recipe = replace(RECIPES["adapter"], respelled=0.3, restyled=0.6)
    calm, toxic = (add_noise(TEXTS, np.full((300, 1), label), recipe, np.random.default_rng(0)) for label in (0.2, 1))
    assert calm == toxic
    assert any(map(str.isupper, calm)) and not all(map(str.isascii, calm)) and any("@" in text for text in calm)


def test_only_a_calm_row_loses_a_word():
    recipe = replace(RECIPES["adapter"], restyled=0.6)
    calm, toxic = (add_noise(TEXTS, np.full((300, 1), label), recipe, np.random.default_rng(0)) for label in (0, 1))
    assert all("lovely" in text.lower() for text in toxic)
    assert not all("lovely" in text.lower() for text in calm)


def test_only_harmless_rows_are_set_beside_others():
    texts, labels = ["calm", "rude", "unknown"] * 50, np.array([[0], [0.9], [np.nan]] * 50)
    joined = add_noise(texts, labels, replace(RECIPES["adapter"], joined=1), np.random.default_rng(0))
    for text, noisy in zip(texts, joined, strict=True):
        words = re.findall(r"\w+", noisy)
        words.remove(text)
        assert set(words) == {"calm"}


def test_short_texts_become_user_names_and_any_alphabet_is_respelled():
    recipe, rng = replace(RECIPES["adapter"], respelled=1), np.random.default_rng(0)
    noisy = set(add_noise(["lovely photos", "хорошие снимки"] * 400, np.ones((800, 1)), recipe, rng))
    assert {"LovelyPhotos", "lovely_photos", "l.o.v.e.l.y photos", "хорошие с н и м к и"} <= noisy
