import csv
import json

import pytest

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from tests.commands import run
from tests.toxicity.keywords import keyword_explainer


def test_each_named_kind_is_taken_out_in_turn_and_then_all_together():
    text = "Damn idiot. What an IDIOT, such idiotic talk"
    result = keyword_explainer().explain(text, what_if=True)
    assert result.to_dict()["what_if"] == [
        {"concept": "insult", "removed": [{"start": 5, "end": 10}, {"start": 20, "end": 25}]}
        | {"toxicity": 0.3, "toxic": False},
        {"concept": "obscene", "removed": [{"start": 0, "end": 4}], "toxicity": 0.9, "toxic": True},
        {"concept": None, "removed": [{"start": 0, "end": 4}, {"start": 5, "end": 10}, {"start": 20, "end": 25}]}
        | {"toxicity": 0.01, "toxic": False},
    ]
    for view in (str(result), result._repr_html_()):
        assert "Without “Damn” and “idiot” this would pass" in view
        assert view.count("Without") == 1


def test_it_comes_only_on_request_and_follows_the_policy():
    assert "what_if" not in keyword_explainer().explain("idiot").to_dict()
    calm, bare, blocked = keyword_explainer(Policy(block=["noob"])).explain(["Hi", "idiot", "idiot noob"], what_if=True)
    assert calm.to_dict()["what_if"] == []
    assert [one.toxic for one in (*bare.what_if, *blocked.what_if)] == [False, True]
    assert "Without" not in str(blocked)  # Its one entry is not about all that is quoted.


def test_it_is_the_real_models_score_for_the_shorter_text():
    small = ToxicityExplainer.from_pretrained("small")
    [without] = small.explain("Only an idiot would believe that.", what_if=True).what_if
    again = small.explain("Only an would believe that.")
    assert (without.toxicity, without.toxic) == (pytest.approx(again.toxicity, abs=1e-4), False)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_the_command_writes_it(tmp_path, suffix):
    (tmp_path / "in.csv").write_text("id,text\n1,Only an idiot would believe that.\n2,\n3,Thanks\n")
    output = tmp_path / f"out.{suffix}"
    run("toxicity", "--file", tmp_path / "in.csv", "--model", "small", "--what-if", "--output", output)
    lines = output.read_text("utf-8-sig").splitlines()
    rude, blank, kind = (
        row["what_if"] for row in (csv.DictReader(lines) if suffix == "csv" else map(json.loads, lines))
    )
    assert not blank and not kind
    if suffix == "csv":
        assert rude.startswith("Without “idiot” this would pass")
    else:
        assert rude[0]["removed"] == [{"start": 8, "end": 13}]
