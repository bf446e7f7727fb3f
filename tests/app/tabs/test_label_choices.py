import pytest

from conceptx_hub.app.tabs.label_choices import chosen_meanings, label_choices
from conceptx_hub.data.labels import read_corpus
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError


def table_of(cells, column="label", **others):
    rows = [{column: cell, "text": "Hi", **others} for cell in cells]
    return Table("labels.csv", list(rows[0]), len(rows), lambda: iter(rows))


def said(*meanings):
    return {"way": "values"} | {f"value-0-{at}": meaning for at, meaning in enumerate(meanings)}


@pytest.mark.parametrize(
    ("cells", "start"),
    [
        (["yes", "No", "N/A", "", "?"], {"No": "harmless", "yes": "toxic", "?": "unrated", "": "unrated"}),
        ([0, 1, 2], {"0": None, "1": None, "2": None}),
        ([-1, 1], {"-1": None, "1": None}),
        ([-1, 0, 1], {"-1": None, "0": "harmless", "1": "toxic"}),
        (["x", None], {"x": None, "": None}),
        ([["insult", "spam"], ["spam"], []], {"insult": None, "spam": None}),
        ([0, 0.2, 1], {}),
    ],
)
def test_a_value_starts_with_a_meaning_only_where_that_is_plain(cells, start):
    assert {value.text: value.meaning for value in label_choices(table_of(cells), "label").values} == start


@pytest.mark.parametrize(
    ("cells", "fields", "options", "toxicity"),
    [
        (["no", "yes"], said("harmless", "toxic"), {}, [0, 1]),
        ([0, 1], said("toxic", "harmless"), {"toxic_values": "0"}, [1, 0]),
        ([0, 1, "?"], said("harmless", "toxic", "unrated"), {"unrated": "?"}, [0, 1]),
        ([0, 1, 2], said("toxic", "toxic", "harmless"), {"toxic_values": "0,1"}, [1, 1, 0]),
        (["keep"], said("harmless"), {"toxic_values": "none-of-them"}, [0]),
        (["x", ""], said("toxic", "harmless"), {"toxic_values": "x", "unrated": "not-blank"}, [1, 0]),
        (["hid", "hid, banned"], said("harmless", "toxic"), {"toxic_values": '"hid, banned"'}, [0, 1]),
        ([["a", "b"], ["b"], []], said("toxic", "harmless"), {"toxic_values": "a"}, [1, 0, 0]),
        ([0.2, 0.9, "?", "yes"], {}, {"unrated": "?"}, [0.2, 0.9, 1]),
        ([1, 3, 5, -1, 99], {"cutoff": "4", "unrated": "99"}, {"cutoff": 4, "unrated": "-1,99"}, [0, 0, 1]),
        ([*range(100), "late"], {"cutoff": "98"}, {"cutoff": 98, "unrated": "late"}, [0] * 98 + [1, 1]),
        (["1 - not toxic", 2, 3, 4, "5 - very toxic"], {"cutoff": "4"}, {"cutoff": 4}, [0, 0, 0, 1, 1]),
        ([-1, 1], said("harmless", "toxic"), {"toxic_values": "1"}, [0, 1]),
        ([[0, 1, 1], [0, 0, 1]], {"cutoff": "0.5"}, {"cutoff": 0.5}, [1, 0]),
    ],
)
def test_the_form_gives_the_options_that_a_command_would_need(cells, fields, options, toxicity):
    choice = chosen_meanings(table := table_of(cells), "label", fields)
    assert {name: value for name, value in choice.items() if value is not None} == options
    assert read_corpus(table, **choice).toxicity.tolist() == toxicity


@pytest.mark.parametrize(
    ("cells", "fields", "words"),
    [
        (["a", "b"], said("toxic"), "Say what 'b' means"),
        ([""], {}, "empty"),
        ([f"note {at}" for at in range(99)], {}, "99 different"),
        ([1, 3, 5], {}, "a number above 1"),
        ([0.2, 0.9], {"cutoff": "50"}, "at most 0.9"),
        ([1, 3, 5], {"cutoff": "6"}, "at most 5"),
        (["calm", 2, 3, 4, "vile"], {"cutoff": "4"}, "Say what"),
    ],
)
def test_a_column_that_gives_no_labels_is_refused(cells, fields, words):
    with pytest.raises(ConceptXError, match=words):
        chosen_meanings(table_of(cells), "label", fields)


def test_a_model_is_not_audited_against_its_own_results():
    with pytest.raises(ConceptXError, match="own results"):
        chosen_meanings(table_of([True], "toxic", toxicity=0.9, status="scored", top_words=""), "toxic", said("toxic"))
