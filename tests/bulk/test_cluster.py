"""The command on real Ray, on loopback."""

import socket
import sys

import pytest
from pyarrow import parquet

from benchmarks.bulk import loopback_cluster, save_rows, score_with_a_kill
from tests.bulk.rows import MODEL, make_rows, save
from tests.commands import run_process
from tests.conftest import ROOT
from tests.installs import call


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        options = ("--output", tmp_path / "out", "--address", f"127.0.0.1:{closed.getsockname()[1]}")
        done = run_process("score-dataset", save(tmp_path / "a.jsonl", make_rows(1)), *options)
    assert done.stderr.startswith("Error: No Ray cluster answers at 127.0.0.1:")


def test_a_ray_that_starts_too_slowly_gets_one_line(tmp_path):
    program = """
import ray
def init(*_, **__):
    raise Exception("The current node timed out during startup.")
ray.init = init
import conceptx_hub.__main__
"""
    command = (
        "score-dataset",
        save(tmp_path / "a.jsonl", make_rows(1)),
        "--output",
        tmp_path / "out",
        "--address",
        "auto",
    )
    done = call(sys.executable, "-c", program, *command, cwd=ROOT, check=False)
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "Error: Cannot join Ray: The current node timed out during startup. "
        "If the machine was busy, run the same command again."
    ]
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("whole_node", [False, True], ids=["worker", "node"])
def test_a_kill_loses_and_repeats_no_row(whole_node, tmp_path):
    save_rows([row["text"] for row in make_rows(16_000)], 16_000, tmp_path)
    report = score_with_a_kill(tmp_path, str(MODEL), whole_node=whole_node)
    assert 8_000 <= report["rows written at the kill"][0] < 16_000
    assert report["each input row once"]
    assert report["largest gap in toxicity"] < 1e-5
    assert not (tmp_path / "scored/_drafts").exists()


@pytest.mark.slow
def test_a_pair_in_torch_runs_on_a_cluster_that_also_surveys_the_files(tmp_path):
    save(tmp_path / "in/a.jsonl", make_rows(20))
    save(tmp_path / "in/b.jsonl", make_rows(20, 20))
    (tmp_path / "in/c.json").write_bytes('[{"text": "Ça me paraît très bien, déjà."}]'.encode("cp1252"))
    program = "from conceptx_hub.bulk import scoring; scoring.SURVEY_HERE_BYTES = 0; import conceptx_hub.__main__"
    with loopback_cluster({"num_cpus": 1}) as cluster:
        options = ("--output", tmp_path / "out", "--model", MODEL.with_name("standalone"), "--address", cluster.address)
        done = call(sys.executable, "-c", program, "score-dataset", tmp_path / "in", *options, cwd=ROOT)
    assert "Finding the columns" in done.stderr and "read as cp1252" in done.stderr
    assert parquet.read_table(tmp_path / "out")["status"].to_pylist() == ["scored"] * 41
