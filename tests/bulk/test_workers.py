"""Real processes on this machine."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.bulk import workers
from conceptx_hub.bulk.workers import Pool, Worker, WorkerDiedError, this_machine
from tests.bulk.rows import MODEL, make_rows, read_output, save
from tests.commands import run, run_process
from tests.conftest import ROOT
from tests.installs import call


def test_with_no_address_the_workers_are_processes(tmp_path):
    rows = make_rows(200)
    save(tmp_path / "in/a.parquet", rows[:100])
    save(tmp_path / "in/b.jsonl.gz", rows[100:])
    done = run_process("score-dataset", tmp_path / "in", "--output", tmp_path / "out", "--model", MODEL, "--workers", 2)
    assert done.returncode == 0, done.stderr
    assert "200 rows from the column 'text'" in done.stderr
    expected = ToxicityExplainer.from_pretrained(MODEL).explain([row["text"] for row in rows])
    scores = [row["toxicity"] for row in read_output(tmp_path / "out")]
    assert scores == pytest.approx([result.toxicity for result in expected], abs=1e-5)


def test_a_dead_workers_item_goes_to_another_until_five_have_died(tmp_path):
    always = f"echo >> {tmp_path}/deaths; kill -9 $PPID"
    once = f"test -e {tmp_path}/died || {{ touch {tmp_path}/died; kill -9 $PPID; }}"
    answers = dict(this_machine().map(subprocess.getoutput, [always, once, "echo 1", "echo 2"], 2))
    assert isinstance(answers.pop(always), WorkerDiedError)
    assert answers == {once: "", "echo 1": "1", "echo 2": "2"}
    assert (tmp_path / "deaths").read_text() == "\n" * 5


def test_a_part_that_kills_every_worker_is_named_and_the_others_are_scored(tmp_path, monkeypatch):
    def start(task, _):
        def score(part):
            if part.file == "a.parquet":
                raise WorkerDiedError
            return task(part)

        return Worker(score, list)

    monkeypatch.setattr("conceptx_hub.bulk.scoring.this_machine", lambda: Pool(1, 0, start))
    save(tmp_path / "in/a.parquet", make_rows(5))
    save(tmp_path / "in/b.parquet", make_rows(3, 5))
    with pytest.raises(ConceptXError, match=r"'a.parquet' from row 1 on: 5 workers died"):
        run("score-dataset", tmp_path / "in", "--output", tmp_path / "out", "--model", MODEL)
    assert [row["id"] for row in read_output(tmp_path / "out")] == [5, 6, 7]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_the_command(tmp_path, ending):
    save(tmp_path / "a.parquet", make_rows(40_000))
    options = ("--output", tmp_path / "out", "--model", MODEL, "--workers", "1")
    command = [sys.executable, "-m", "conceptx_hub", "score-dataset", tmp_path / "a.parquet", *options]
    # A background job would ignore Ctrl+C.
    with psutil.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        while run.poll() is None and not any(tmp_path.glob("out/_drafts/*")):
            time.sleep(0.05)
        children = run.children()
        run.send_signal(ending)
    assert children
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(children, timeout=5)[1])
    assert not (tmp_path / "out/_SUCCESS").exists()


@pytest.mark.parametrize(("visible", "gpus"), [(None, ["0", "1"]), ("1", ["1"]), ("", []), ("-1", [])])
def test_only_the_visible_gpus_are_used(tmp_path, monkeypatch, visible, gpus):
    (tool := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 0; echo 1\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert workers._gpus() == gpus


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_run_on_one_machine_neither_listens_nor_calls(tmp_path, monkeypatch):
    """Watched in a network namespace of its own, from which a stray call could reach nothing."""
    isolated = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-")
    if call(*isolated, "true", cwd=ROOT, check=False).returncode:
        pytest.skip("needs network namespaces")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    watch = ("strace", "--follow-forks", "--trace=connect,listen,sendto,sendmsg,sendmmsg", "-o", tmp_path / "calls")
    command = ("score-dataset", save(tmp_path / "a.jsonl", make_rows(5)), "--output", tmp_path / "out")
    call(*isolated, *watch, sys.executable, "-m", "conceptx_hub", *command, "--model", MODEL, cwd=ROOT)
    calls = (tmp_path / "calls").read_text()
    assert "exited with 0" in calls
    assert not re.search(r" listen\(|AF_INET", calls)
