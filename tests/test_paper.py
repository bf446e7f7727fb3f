"""Every table and figure of the paper has a command, and the manual lists them all."""

import json
import random
import re

import pandas as pd
import pytest

from benchmarks.paper import augmentation, study
from benchmarks.paper.__main__ import main
from benchmarks.paper.items import ITEMS
from conceptx_hub.data.labels import PAPER_CONCEPTS
from tests.conftest import ROOT
from tests.tiny import FILLER


def comments(rows, label, shares, concepts):
    rng = random.Random(rows)
    for number in range(rows):
        share = shares[number % len(shares)]
        text = " ".join([*rng.sample(FILLER, 4), rng.choice(["idiot", "rubbish"]) * (share > 0)])
        yield {"text": text, label: share} | {name: float(share > 0 and rng.random() < 0.6) for name in concepts}


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    for name in ("civil_comments", "hatexplain", "surge"):
        (folder / name).mkdir(parents=True)
    for split, rows in {"train": 64, "validation": 24, "test": 40}.items():
        civil = comments(rows, "toxicity", (0, 0.8, 0.3, 0.5), PAPER_CONCEPTS)
        pd.DataFrame(civil).to_parquet(folder / "civil_comments" / f"{split}.parquet")
        hate = comments(rows, "hate", (0, 1), ("race", "religion", "gender"))
        pd.DataFrame(hate).to_parquet(folder / "hatexplain" / f"{split}.parquet")
    pd.DataFrame(comments(12, "is_toxic", (0, 1), ())).to_csv(folder / "surge" / "toxicity_en.csv", index=False)
    return folder


def lines(output, item):
    return json.loads((output / "results" / f"{item}.json").read_text())["lines"]


def test_the_manual_and_the_command_have_the_same_items():
    listed = re.findall(r"`((?:table|figure|section)-[\w-]+)`", (ROOT / "docs" / "audit-results.md").read_text())
    numbered = {f"{kind}-{number}" for kind in ("table", "figure") for number in range(1, 20)}
    assert set(listed) == set(ITEMS) >= numbered


def test_an_item_makes_only_what_it_needs(data, tmp_path, capsys):
    main([str(data), "--output", str(tmp_path / "out"), "table-1"])
    assert "| train | 36,000 | 32 |" in capsys.readouterr().out
    assert [path.name for path in (tmp_path / "out" / "civil_comments").iterdir()] == ["rows"]


def test_an_unknown_item_is_refused_before_any_work(data, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(data), "--output", str(tmp_path / "out"), "table-1", "table-20"])
    assert "no item 'table-20'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_every_item_is_made_and_a_second_run_trains_and_scores_nothing(data, tiny_base, tmp_path, capsys, monkeypatch):
    output = tmp_path / "out"
    arguments = [str(data), "--output", str(output), "--base", str(tiny_base)]
    main(arguments)
    printed = capsys.readouterr().out
    assert {path.stem for path in (output / "results").glob("*.md")} == set(ITEMS)
    assert all((output / "results" / f"figure-{number}.pdf").exists() for number in (4, 5, 14, 17))
    counts = list(lines(output, "table-3").values())[:4]
    totals = {column: sum(line[column] for line in counts) for column in counts[0]}
    assert totals == {"Paper": 10_000, "Ours, clear-cut": 20, "Ours, under 0.5": 30}
    right = counts[0]["Ours, clear-cut"] + counts[3]["Ours, clear-cut"]
    assert lines(output, "table-4")["target: accuracy"]["Ours, clear-cut"]["value"] == pytest.approx(right / 20)

    for module, name in ((study, "train_pair"), (study, "score_texts"), (augmentation, "train_target")):
        monkeypatch.delattr(module, name)
    main(arguments)
    assert capsys.readouterr().out == printed
