import pytest

from conceptx_hub.app.tabs.label_choices import chosen_labels, label_choices, toxic_values
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError


def column_of(cells):
    return Table("labels.csv", ["label"], len(cells), lambda: iter([{"label": cell} for cell in cells])), "label"


@pytest.mark.parametrize(
    ("cells", "ticked"),
    [
        (["yes", "No", "N/A", ""], {"No": False, "yes": True}),
        ([0, 1, 2], {"0": False, "1": False, "2": False}),
        (["kept", "hid, then removed"], {"hid, then removed": False, "kept": False}),
        ([0, 0.2, 1], {}),
    ],
)
def test_values_start_ticked_only_when_their_meaning_is_certain(cells, ticked):
    assert {value.text: value.toxic for value in label_choices(*column_of(cells)).values} == ticked


def test_ticks_decide_the_labels_and_shares_stay_shares():
    assert chosen_labels(*column_of([0, 1, 2, None, "n/a"]), ["0", "1"]) == [1, 1, 0, None, None]
    assert chosen_labels(*column_of(["no", "0"]), None) == [0, 0]
    assert chosen_labels(*column_of([0.2, 0.9]), None) == [0.2, 0.9]


@pytest.mark.parametrize(
    ("cells", "ticked", "told"),
    [(["no", "yes"], ["1"], []), (["no", "yes"], ["0"], ["no"]), ([0, 1, 2], ["1"], ["1"]), ([0.2, 0.9], None, [])],
)
def test_a_repair_is_told_the_toxic_values_unless_it_would_read_them_alike(cells, ticked, told):
    assert toxic_values(*column_of(cells), ticked) == told


@pytest.mark.parametrize(("cells", "words"), [(["a", "b"], "Tick"), ([""], "empty"), (list(range(99)), "99 different")])
def test_a_column_that_gives_no_labels_is_refused(cells, words):
    with pytest.raises(ConceptXError, match=words):
        chosen_labels(*column_of(cells), None)
