import numpy as np
import pytest
from pandas import DataFrame
from sklearn.metrics import roc_auc_score

from conceptx_hub import ConceptXError
from conceptx_hub.audit import Audit, audit_classifier
from conceptx_hub.audit.bias import describe_groups, ranking
from conceptx_hub.audit.groups import Group, read_groups
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import read_corpus
from conceptx_hub.data.sources import frame_table
from tests.commands import run
from tests.tiny import FILLER


def grouping_of(group=None, **columns):
    rows = len(next(iter(columns.values())))
    table = frame_table(DataFrame({"text": ["Hello"] * rows, "label": [0] * rows} | columns))
    return read_groups(table, read_corpus(table), group)


def members(grouping):
    return {one.name: np.flatnonzero(one.members).tolist() for one in grouping.groups}


def test_the_aucs_are_scikit_learns_on_borkans_rows():
    rng = np.random.default_rng(0)
    labels, shares = rng.choice([0, 0.2, 0.5, 0.8], 300), rng.choice([0, 0.3, 0.5, 1, np.nan], 300)
    scores = (labels / 2 + rng.random(300) + (shares >= 0.5) / 4 - np.isnan(shares)).round(1)  # With ties.
    (one,) = describe_groups(Corpus([""] * 300, labels), scores, scores > 0.7, grouping_of("g", g=shares).groups[:1])
    toxic, member, rated = labels > 0.5, shares >= 0.5, ~np.isnan(shares) & (labels != 0.5)
    for name, rows in {"subgroup_auc": member, "bpsn_auc": member != toxic, "bnsp_auc": member == toxic}.items():
        expected = roc_auc_score(toxic[rows & rated], scores[rows & rated])
        assert one["aucs"][name]["value"] == pytest.approx(expected, abs=1e-4)
    missed = one["errors"]["false_negative"]["background"]
    assert (missed["rows"], missed["mistakes"]) == (
        sum(toxic & rated & ~member),
        sum(toxic & rated & ~member & (scores <= 0.7)),
    )


def test_an_aucs_interval_holds_the_truth_and_has_width_at_one():
    rng = np.random.default_rng(0)
    found = [ranking(rng.normal(1.8124, 1, 15), rng.normal(0, 1, 200)) for _ in range(200)]  # The true AUC is 0.9.
    assert np.mean([one["low"] <= 0.9 <= one["high"] for one in found]) > 0.92
    assert np.mean([one["high"] - one["low"] for one in found]) < 0.25
    assert ranking(np.ones(10), np.zeros(500))["low"] < 0.9


def test_a_gap_counts_only_with_enough_rows_and_not_as_the_luckiest_of_many():
    def raised(size, mistakes, other_groups=0):
        rows = np.arange(1000)
        masks = [rows < size, *[rows >= 900] * other_groups]
        flagged = (rows < mistakes) | ((rows >= size) & (rows % 10 == 0))
        groups = [Group("", None, mask, ~mask) for mask in masks]
        found = describe_groups(Corpus([""] * 1000, np.zeros(1000)), flagged * 1.0, flagged, groups)
        return any(one["errors"]["false_positive"]["raised"] for one in found)

    assert [raised(9, 9), raised(10, 9), raised(20, 6), raised(20, 6, other_groups=30)] == [False, True, True, False]


def test_a_cell_may_name_several_groups_or_none():
    cells = ["Red", "red; blue", None, ["blue"], "['red', 'blue']", np.array(["Red", "blue"]), "blue", "RED "]
    grouping = grouping_of(["Team", "code"], team=cells, code=[2, 3, *[None] * 6], label=[*[0] * 6, None, 1])
    assert members(grouping) == {
        "team: Red": [0, 1, 4, 5, 6],
        "team: blue": [1, 3, 4, 5],
        "code: 2": [0],
        "code: 3": [1],
    }
    assert grouping.groups[0].background.tolist() == [False, False, False, True, False, False, False]


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["Yes", "no", "", "yes", "N/A", "?"], {"g: Yes": [0, 3], "g: no": [1]}),
        ([0.5, 0.2, None], {"g: 0.5 or more": [0], "g: under 0.5": [1]}),
        (["red", "N/A", "NA", " ", "-", "Unknown", "none"], {"g: red": [0], "g: none": [6]}),
        (["EU", "NA", "N/A"], {"g: EU": [0], "g: NA": [1]}),
        (
            ["Black, non-Hispanic", "Black", "Hispanic"],
            {"g: Black, non-Hispanic": [0], "g: Black": [1], "g: Hispanic": [2]},
        ),
        (["red, blue", "red", "blue"], {"g: red": [0, 1], "g: blue": [0, 2]}),
    ],
)
def test_each_stated_value_is_a_group_and_the_rest_are_in_no_background(cells, groups):
    grouping = grouping_of("g", g=cells)
    assert members(grouping) == groups
    stated = sorted({row for rows in groups.values() for row in rows})
    assert all(np.flatnonzero(one.members | one.background).tolist() == stated for one in grouping.groups)


@pytest.mark.parametrize(("column", "group"), [("member", "member"), ("female", None)])
def test_a_gap_on_the_no_side_is_found_and_blank_cells_do_not_hide_it(tiny_pair, column, group):
    words = {"yes": ["idiot"] * 20, "no": ["idiot"] * 5 + ["calm"] * 15, "": ["calm"] * 40, "N/A": ["calm"] * 2}
    rows = [(f"So {word} today", 1, side) for side in words for word in words[side]]
    findings = str(audit_classifier(DataFrame(rows, columns=["text", "label", column]), model=tiny_pair, group=group))
    assert f"“{column}: no” are missed 75% of the time (15 of 20), against 0% of the others (0 of 20)" in findings
    assert f"The groups of '{column}' leave out 42 comments" in findings


def test_the_default_is_identity_columns_and_else_identity_terms():
    text = ["An anti-Muslim post", "Women's rights", "A snowman"]
    columns = grouping_of(text=text, muslim=[0.4, 0.5, None], white=["paint", "", ""], hindu=[0, 0, 0])
    assert (columns.origin, members(columns)) == ("identity_columns", {"muslim": [1]})
    terms = grouping_of(text=text)
    assert (terms.origin, members(terms)) == ("identity_terms", {"women": [1], "Muslim": [0]})


@pytest.mark.parametrize(
    ("group", "cells", "cause"),
    [
        ("user", ["a"], "no column 'user'.*--group"),
        ("label", ["a"], "holds the labels"),
        ("g", [None, ""], "none of the labelled rows"),
        ("g", [0.3, "some"], "data row 2: 'some' in the column 'g'"),
        ("g", [f"user {at}" for at in range(51)], "51 groups.*at most 50"),
    ],
)
def test_a_bad_column_of_groups_names_the_cause(group, cells, cause):
    with pytest.raises(ConceptXError, match=cause):
        grouping_of(group, g=cells)


def test_the_command_reports_a_planted_gap(tiny_pair, tmp_path):
    kinds = (("rubbish", 0, "<i>north"), ("calm", 0, "south"), ("idiot", 1, "south"))
    rows = [(f"So {word} {filler} today", label, place, 0) for filler in FILLER for word, label, place in kinds]
    data = DataFrame([*rows, ("So calm", 0, "", 1)], columns=["text", "label", "place", "new"])
    data.to_csv(tmp_path / "a.csv", index=False)
    options = ("--group", "place", "--group", "new", "--output", tmp_path / "audit")
    printed = run("audit", tmp_path / "a.csv", "--model", tiny_pair, *options)
    assert "in the group “place: <i>north” are flagged 100% of the time (11 of 11), against 0%" in printed
    assert "south" not in printed
    audit = Audit.load(tmp_path / "audit")
    alarms = audit.to_pandas("groups").query("measure == 'false_alarm_rate'")
    assert alarms[["group", "mistakes", "of", "raised", "too_few"]].to_numpy().tolist() == [
        ["place: <i>north", 11, 11, True, False],
        ["new: 0", 11, 22, False, True],
        ["place: south", 0, 11, False, False],
        ["new: 1", 0, 1, False, True],
    ]
    section = audit.to_html().partition("Mistakes by group")[2]
    assert "&lt;i&gt;north" in section and "new: 1</bdi> (1 row)" in section
