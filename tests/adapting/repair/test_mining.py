import numpy as np

from conceptx_hub.adapting.repair.mining import counter_examples, shuffled
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence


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


def test_a_large_pool_does_not_drown_a_small_one():
    sizes = {"mined:large": 500, "mined:small": 12}
    pool = [Sentence(f"{source} {at}", False, source) for source, size in sizes.items() for at in range(size)]
    sources = [one.source for one in shuffled(pool, HeldOut(["unrelated"]), 30, seed=0)]
    assert (sources.count("mined:small"), sources.count("mined:large")) == (12, 18)


def test_other_sentences_fill_up_when_few_hold_a_word():
    pool = [Sentence(f"{'fool' if at < 3 else 'teapot'} a{at} b{at}", False, "mined:pool") for at in range(50)]
    chosen = counter_examples(
        {"insults": ["fool"]}, pool, HeldOut(["unrelated"]), lambda texts: np.ones(len(texts)), size=10, seed=0
    )
    assert [one.text.split()[0] for one in chosen] == ["fool"] * 3 + ["teapot"] * 7
