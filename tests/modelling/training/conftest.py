import pytest

from tests.tiny import FILLER

RECIPE = """
concepts = ["insult", "grumble"]

[[dataset]]
path = "rated.csv"
credit = "Our raters"
sets_scale = true
outputs = { toxicity = "share", insult = "share", grumble = "moan" }

[[dataset]]
path = "forum.csv"
text = "words"
weight = 2
harmless_weight = 0.5
longest = 40
validates = false
outputs = { toxicity = { column = "action", values = { Removed = 0.7, kept = 0 } } }
"""


@pytest.fixture
def recipe(tmp_path):
    """Only the rated file says what an insult is. The forum holds the same rude word, with no label for that."""
    pairs = [f"{first} {second}" for first in FILLER for second in FILLER]
    endings = [" idiot,0.7,0", " rubbish,0,1", ",0,"]
    rated = [f"So {words}{endings[at % 3]}" for at, words in enumerate(pairs * 2)]
    (tmp_path / "rated.csv").write_text("\n".join(["text,share,moan", *rated]))
    forum = [f"So {words} idiot;REMOVED" for words in pairs[:60]] + [
        "So calm;kept",
        "So odd;pending",
        "x" * 41 + ";kept",
    ]
    (tmp_path / "forum.csv").write_text("\n".join(["words;action", *forum]))
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return tmp_path / "recipe.toml"
