import numpy as np

from conceptx_hub.audit.repair.mining import counter_examples
from conceptx_hub.audit.repair.overlap import HeldOut
from conceptx_hub.audit.repair.pool import Sentence


def test_counter_examples_hold_a_word_are_mostly_mistakes_and_stay_away_from_test_rows():
    pool = [
        Sentence(f"{word} {judged} a{at} b{at} c{toxic}{at}", toxic, "mined:pool")
        for word in ("fool", "teapot")
        for judged in ("right", "wrong")
        for toxic in (False, True)
        for at in range(40)
    ]

    def toxicity(texts):
        return np.array([("cTrue" in text) != ("wrong" in text) for text in texts], dtype=float)

    held_out = [one.text for one in pool if " a7 " in one.text]
    chosen = counter_examples({"insults": ["fool"]}, pool, HeldOut(held_out), toxicity, size=20, seed=0)
    assert [one.toxic for one in chosen] == [False] * 20 + [True] * 20
    assert all(one.text.startswith("fool") and one.text not in held_out for one in chosen)
    assert sum("wrong" in one.text for one in chosen) > 30
