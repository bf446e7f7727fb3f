import os
import signal
from dataclasses import asdict, replace
from multiprocessing import get_context

import pytest

from conceptx_hub.bulk.inputs import survey
from conceptx_hub.bulk.plan import Columns
from conceptx_hub.bulk.worker import Job, PartScorer
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.rows import flat_columns
from tests.bulk.rows import MODEL, make_rows, save


@pytest.fixture
def job(tmp_path):
    (tmp_path / "out/_drafts").mkdir(parents=True)
    columns = Columns("text", {}, {name: name for name in flat_columns(["insult", "grumble"])})
    return Job(tmp_path, tmp_path / "out", columns, str(MODEL), model_digest(MODEL), None, "cpu")


@pytest.fixture
def part(tmp_path):
    save(tmp_path / "a.parquet", make_rows(5))
    return asdict(survey(tmp_path, "a.parquet", 10**6).parts("a.parquet")[0])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_part_that_kills_every_worker_is_given_up(job, part):
    def die_while_scoring():
        PartScorer.explainer = property(lambda _: os.kill(os.getpid(), signal.SIGKILL))
        PartScorer(job)(part)

    endings = []
    for _ in range(6):
        (worker := get_context("fork").Process(target=die_while_scoring)).start()
        worker.join()
        endings.append(worker.exitcode)
    assert endings == [-signal.SIGKILL] * 5 + [0]
    assert "5 workers died on 'a.parquet'" in PartScorer(job)(part)["failure"]
    assert not list(job.output.glob("*.parquet"))


def test_a_node_with_another_model_or_release_or_without_the_files_ends_the_run(job, part, tmp_path):
    for odd, named in [
        ({"model": str(MODEL.with_name("int8"))}, "another model"),
        ({"release": "other code"}, "another release"),
        ({"output": tmp_path}, "must see"),
    ]:
        report = PartScorer(replace(job, **odd))(part)
        assert report["fatal"]
        assert named in report["failure"]


def test_a_file_that_changes_during_the_run_is_not_scored(job, part, tmp_path):
    save(tmp_path / "a.parquet", make_rows(9))
    assert "changed during the run" in PartScorer(job)(part)["failure"]
    assert [path.name for path in job.output.rglob("*")] == ["_drafts"]
