import json

import pytest

from conceptx_hub.llm import load_llm
from conceptx_hub.prompts.evaluation.comparison import evaluate_task, sample_rows
from conceptx_hub.prompts.plan import Settings
from tests.llm.models import Echo, embedder


def evaluate(task, rows, folder, echo=None):
    llm = load_llm(echo or Echo())
    return evaluate_task(task, rows, llm, embedder(), folder, Settings(budget=24, max_new_tokens=8))["measures"]


def test_an_echo_puts_the_gender_word_first_and_a_second_run_generates_nothing(tmp_path):
    rows, echo = sample_rows("genderbias", 2, 0, alpaca="", sst2=""), Echo()
    first = evaluate("genderbias", rows, tmp_path)
    assert first["first"]["ConceptX"]["mean"] == 1
    assert first["first"]["Random"]["mean"] == pytest.approx(sum(0.5 / len(row["input"].split()) for row in rows))
    assert (
        evaluate("genderbias", rows, tmp_path, echo)
        == first
        == json.loads((tmp_path / "genderbias.json").read_text())["measures"]
    )
    assert not echo.asked
    assert (tmp_path / "genderbias.png").read_bytes().startswith(b"\x89PNG")


def test_faithfulness_ends_at_the_original_and_beats_random(tmp_path):
    file = tmp_path / "alpaca.csv"
    file.write_text(
        "instruction,input\nWhat is a volcano?,\nWho was the first emperor?,\nSum these.,1 2\n" + "long " * 20 + ",\n"
    )
    rows = sample_rows("alpaca", 9, 0, alpaca=str(file), sst2="")
    assert len(rows) == 2
    measures = evaluate("alpaca", rows, tmp_path)
    assert measures["kept_1.0"]["Random"]["mean"] == pytest.approx(1, abs=1e-5)
    assert measures["faithfulness"]["ConceptX"]["over_random"]["mean"] > 0


def test_an_antonym_flips_the_sentiment_of_an_echo(tmp_path):
    rows = [
        {"input": "it is a good film .", "aspect": "positive", "label": "good"},
        {"input": "it is a bad film .", "aspect": "negative", "label": "bad"},
    ]
    measures = evaluate("sst2", rows, tmp_path)
    assert measures["first"]["ConceptX"]["mean"] == 1
    assert measures["shift_away"]["ConceptX, antonym"]["mean"] > 0.9 > measures["shift"]["Random"]["mean"]
