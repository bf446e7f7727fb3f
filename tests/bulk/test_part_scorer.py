from dataclasses import replace

import pytest

from conceptx_hub.bulk.inputs import UnreadableFileError, survey
from conceptx_hub.bulk.part_scorer import PartScorer
from conceptx_hub.bulk.plan import Columns
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.table_rows import flat_columns
from tests.bulk.rows import MODEL, make_rows, save


@pytest.fixture
def scorer(tmp_path):
    (tmp_path / "out/_drafts").mkdir(parents=True)
    columns = Columns("text", {}, {name: name for name in flat_columns(["insult", "grumble"])})
    return PartScorer(tmp_path, tmp_path / "out", columns, str(MODEL), model_digest(MODEL), None, "cpu")


@pytest.fixture
def part(tmp_path):
    save(tmp_path / "a.parquet", make_rows(5))
    return survey(tmp_path, "a.parquet", 10**6, None, None).parts("a.parquet")[0]


def test_a_node_with_another_model_or_release_or_without_the_files_ends_the_run(scorer, part, tmp_path):
    for odd, named in [
        ({"model": str(MODEL.with_name("int8"))}, "another model"),
        ({"release": "other code"}, "another release"),
        ({"output": tmp_path}, "must see"),
    ]:
        error = replace(scorer, **odd)(part)
        assert not isinstance(error, UnreadableFileError)
        assert named in str(error)


def test_a_file_that_changes_during_the_run_is_not_scored(scorer, part, tmp_path):
    save(tmp_path / "a.parquet", make_rows(9))
    assert "changed during the run" in str(scorer(part))
    assert [path.name for path in scorer.output.rglob("*")] == ["_drafts"]


def test_a_models_own_failure_ends_the_run_and_not_the_worker(scorer, part, monkeypatch):
    def fail(*_):
        raise RuntimeError("no kernel")

    monkeypatch.setattr(PartScorer, "_write", fail)
    error = scorer(part)
    assert "no kernel" in str(error) and not isinstance(error, UnreadableFileError)
