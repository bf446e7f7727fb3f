import json
import pickle

import pytest

from conceptx_hub import ConceptX
from tests.llm.models import Echo, embedder

MARKUP = "Describe <script>cats</script> [bold]and[/bold] \x1b[2J {{ 7*7 }}"


@pytest.fixture(scope="module")
def steering():
    return ConceptX(Echo(), embedder=embedder()).steer(
        MARKUP, aspect="<b>[red]", concepts=["cats", "<script>"], to="<i>"
    )


def test_json_has_the_documented_keys(steering):
    result = pickle.loads(pickle.dumps(steering)).explanation
    content = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert list(content)[:5] == ["prompt", "response", "exact", "generations", "concepts"]
    assert list(content)[5:] == ["main_concept", "cut", "grouped", "no_antonym", "notes", "unscored"]
    assert list(content["concepts"][0]) == ["text", "start", "end", "replacement", "value", "low", "high", "share"]
    evidence = result.to_dict(evidence=True)["coalitions"]
    assert [coalition["kept"] for coalition in evidence] == [[0, 1], [1], [0], []]
    assert evidence[0]["response"] == MARKUP
    assert json.loads(json.dumps(steering.to_dict()))["shift"] == steering.after - steering.before


def test_text_stays_text_in_a_terminal_and_a_notebook(steering):
    for result in (steering, steering.explanation):
        assert "[bold]and[/bold]" in str(result)
        assert "\x1b" not in str(result)
        html = result._repr_html_()
        assert "&lt;script&gt;" in html
        assert "{{ 7*7 }}" in html
        assert not any(tag in html for tag in ("<script>", "<b>[red]", "<i>"))
