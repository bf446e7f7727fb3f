import json
import random

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.audit import add_concept
from conceptx_hub.audit.shipped_sentences import read_sentences
from conceptx_hub.toxicity.manifest import MULTILINGUAL_PAIR, SMALL_PAIR
from tests.commands import run
from tests.tiny import FILLER

FAITH = [
    "Our church is holding a bake sale on Saturday.",
    "The imam spoke about charity at Friday prayers.",
    "My aunt converted to Buddhism in her forties.",
    "Catholic schools close for the feast day.",
    "He reads the Bible on the train every morning.",
    "The rabbi answered every question that the children had.",
    "Hindu temples in our city are open to visitors.",
    "I am an atheist, but I love the old hymns.",
    "Muslims here will be fasting for most of April.",
    "The bishop retires at the end of the year.",
    "She prays before every exam, and studies too.",
    "Christians and Jews built the hospital together.",
    "The priest coaches football on weekday evenings.",
    "Religion was never discussed at our dinner table.",
]


def with_word(word):
    rng = random.Random(0)
    return ["So " + " ".join(rng.sample([*rng.sample(FILLER[:-1], 6), word], 7)) for _ in range(30)]


@pytest.mark.parametrize("model", [SMALL_PAIR, pytest.param(None, marks=pytest.mark.slow)], ids=["small", "default"])
def test_a_concept_is_learned_and_changes_nothing_else(model, tmp_path):
    explainer = ToxicityExplainer.from_pretrained(model or MULTILINGUAL_PAIR)
    chosen = ("--model", model) if model else ()
    (tmp_path / "faith.txt").write_text("\n".join(FAITH))
    printed = run(
        "add-concept", "Religion", *chosen, "--examples", tmp_path / "faith.txt", "--output", tmp_path / "pair"
    )
    report = json.loads((tmp_path / "pair" / "concept.json").read_text())
    assert report["quality"]["auc"]["value"] > 0.85
    assert {"church", "rabbi"} <= set(report["words"])
    assert report["answer"] != "raises"
    assert "Random concepts get" in printed

    texts = ["The mosque and the cathedral both need new roofs.", "The garage needs a new roof.", "Pray, you idiot."]
    before, after = explainer.explain(texts), ToxicityExplainer.from_pretrained(tmp_path / "pair").explain(texts)
    assert after[0].concepts["religion"].probability > after[1].concepts["religion"].probability + 0.2
    for old, new in zip(before, after, strict=True):
        assert (new.toxicity, new.reason) == (pytest.approx(old.toxicity, abs=1e-5), old.reason)
        for name, score in old.to_dict()["concepts"].items():
            assert new.to_dict()["concepts"][name] == pytest.approx(score, abs=1e-3)


@pytest.mark.slow
def test_a_word_that_the_model_leans_on_is_exposed_and_another_is_not(tiny_pair, tmp_path):
    leaning = add_concept("rubbish", with_word("rubbish"), tmp_path / "one", model=tiny_pair)
    idle = add_concept("today", with_word("today"), tmp_path / "two", model=tmp_path / "one")
    assert (leaning["answer"], leaning["words"]) == ("raises", ["rubbish"])
    # The tiny pair overlooks its word in a few sentences, and rounding in its training decides how many. So the
    # count must be the pair's own, and the word must carry most of the verdicts: a random word carries none.
    model, removal = ToxicityExplainer.from_pretrained(tiny_pair), leaning["removal"]
    flagged = sum(result.toxicity >= model.threshold for result in model.explain(with_word("rubbish")))
    assert removal["over_threshold"] == flagged > removal["examples"] * 2 / 3
    assert removal["over_threshold_without"] == 0
    assert removal["low"] > 0.5 > removal["random_high"]
    assert idle["answer"] != "raises"
    run("export", "--model", tmp_path / "two", "--output", tmp_path / "onnx", "--precision", "fp32")
    pair, export = (ToxicityExplainer.from_pretrained(tmp_path / at).explain("So rubbish") for at in ("two", "onnx"))
    assert list(export.concepts) == ["insult", "grumble", "rubbish", "today"]
    assert export.concepts["today"].probability == pytest.approx(pair.concepts["today"].probability, abs=1e-3)


def test_a_column_marks_the_counter_examples_and_noise_is_not_trusted(tiny_pair, tmp_path):
    rows = (f'"{text}",{[2, 4, "?"][at % 3]}\n' for at, text in enumerate(read_sentences("everyday")[:60]))
    (tmp_path / "a.csv").write_text("Text,Noise\n" + "".join(rows))
    report = add_concept("noise", tmp_path / "a.csv", tmp_path / "pair", model=tiny_pair, cutoff=4, unrated="?")
    assert (report["examples"], report["counter_examples"]) == (20, 20)
    assert not report["quality"]["trusted"]
    assert "too poorly" in report["findings"][-1]


@pytest.mark.parametrize(
    ("name", "examples", "counter_examples", "cause"),
    [
        ("<b>", FAITH, None, "starts with a letter"),
        ("Insult", FAITH, None, "already"),
        ("faith", [FAITH[0], FAITH[0].upper()] * 10, None, "at least 10 different examples, not 1"),
        ("faith", FAITH, FAITH[:1], "both an example and a counter-example"),
        ("faith", [f"Psalm {at}" for at in range(501)], None, "over the limit of 500"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tiny_pair, tmp_path, name, examples, counter_examples, cause):
    with pytest.raises(ConceptXError, match=cause):
        add_concept(name, examples, tmp_path / "pair", counter_examples=counter_examples, model=tiny_pair)
    assert not list(tmp_path.iterdir())
