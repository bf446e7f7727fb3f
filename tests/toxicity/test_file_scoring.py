"""A scoring run that is stopped, and started again."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.data.journal import journal_for
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.opening import open_table
from conceptx_hub.text_files import naming_encoding
from conceptx_hub.toxicity.file_scoring import TableScorer
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.scoring import batches
from tests.commands import run

ROWS = 30


def save_comments(path, rows=ROWS, word="idiot"):
    comments = ("" if row % 7 == 3 else f"So {word * (row % 2)} {'calm ' * (row % 5)}{row}" for row in range(rows))
    path.write_text("id,text\n" + "".join(f"{row},{text}\n" for row, text in enumerate(comments)))
    return path


@pytest.fixture(scope="module")
def tiny(tiny_export):
    return ToxicityExplainer.from_pretrained(tiny_export, threads=1)


@pytest.fixture
def scorer(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_CHUNK_TEXTS", 8)
    return TableScorer(tiny, open_table(save_comments(tmp_path / "in.csv")), "text")


def after_two_chunks(scorer, event):
    class Eventful(TableScorer):
        def chunks(self, start=0):
            for number, chunk in enumerate(super().chunks(start)):
                if number == 2:
                    event()
                yield chunk

    return Eventful(**vars(scorer))


def interrupt(scorer, path, show=None):
    with pytest.raises(KeyboardInterrupt):
        after_two_chunks(scorer, lambda: signal.default_int_handler(signal.SIGINT, None)).write(path, show)
    assert not path.exists()


def unbroken(scorer, path):
    scorer.write(path.with_stem("unbroken"))
    return path.with_stem("unbroken").read_bytes()


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_resumed_run_scores_only_the_rest_and_writes_the_same_bytes(scorer, tmp_path, monkeypatch, name):
    expected, shown = unbroken(scorer, tmp_path / name), []
    interrupt(scorer, tmp_path / name, shown.append)
    with (tmp_path / f"{name}.resume").open("a") as journal:
        journal.write('[[1,[0.5,"cut sho')
    (tmp_path / f".0123abcd.{name}").write_text("the draft of a run that was killed")
    scored, judged = [], scorer.explainer.judge.of
    monkeypatch.setattr(scorer.explainer.judge, "of", lambda reading: scored.append(1) or judged(reading))
    shown.clear()
    tally = scorer.write(tmp_path / name, shown.append)
    assert (tmp_path / name).read_bytes() == expected
    assert (len(scored), tally.rows, tally.not_scored) == (12, ROWS, 4)
    assert [record["text"] for record in shown] == [row["text"] for row in scorer.table.rows()]
    assert {path.stem for path in tmp_path.iterdir()} == {"in", "out", "unbroken"}


def with_other_weights(explainer):
    class Shifted:
        def __getattr__(self, name):
            return getattr(explainer.scorer.backend, name)

        def run(self, batches):
            return (signals._replace(logits=signals.logits + 1) for signals in explainer.scorer.backend.run(batches))

    return ToxicityExplainer(replace(explainer.scorer, backend=Shifted()))


@pytest.mark.parametrize("change", ["input", "model", "policy", "threshold", "method"])
def test_a_change_starts_the_run_again(scorer, tiny, tmp_path, caplog, change):
    interrupt(scorer, tmp_path / "out.csv")
    changed = {
        "input": lambda: {"table": open_table(save_comments(tmp_path / "in.csv", word="river"))},
        "model": lambda: {"explainer": with_other_weights(tiny)},
        "policy": lambda: {"explainer": ToxicityExplainer(tiny.scorer, Policy(block=["calm"]))},
        "threshold": lambda: {"explainer": ToxicityExplainer(tiny.scorer, Policy(threshold=0))},
        "method": lambda: {"method": "cav"},
    }
    scorer = replace(scorer, **changed[change]())
    scorer.write(tmp_path / "out.csv")
    assert change in caplog.text
    assert (tmp_path / "out.csv").read_bytes() == unbroken(scorer, tmp_path / "out.csv")


def test_another_encoding_starts_the_run_again(scorer, tmp_path, caplog):
    (tmp_path / "in.csv").write_text("text\n" + "Proszę o więcej zdjęć\n" * ROWS, "cp1250")
    with naming_encoding("cp1252"):
        interrupt(replace(scorer, table=open_table(tmp_path / "in.csv")), tmp_path / "out.csv")
    with naming_encoding("cp1250"):
        replace(scorer, table=open_table(tmp_path / "in.csv")).write(tmp_path / "out.csv")
    assert "Starting again" in caplog.text


def test_an_input_that_changes_under_a_run_is_never_joined_to_old_scores(scorer, tmp_path):
    with pytest.raises(ConceptXError, match="changed while"):
        after_two_chunks(scorer, lambda: save_comments(tmp_path / "in.csv", word="river")).write(tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_an_input_that_was_shortened_after_it_was_counted_is_an_error(scorer, tmp_path):
    save_comments(tmp_path / "in.csv", ROWS - 3)
    for work in (lambda: scorer.write(tmp_path / "out.csv"), lambda: list(scorer.chunks())):
        with pytest.raises(ConceptXError, match="changed while"):
            work()
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize("label", ["label", "toxic"])
def test_our_own_columns_never_become_concepts(tmp_path, label):
    (tmp_path / "in.csv").write_text(f"text,{label},rude\nYou stupid idiot,1,1\nThank you,0,0\n")
    run("toxicity", "--file", tmp_path / "in.csv", "--model", "small", "--output", tmp_path / "out.csv")
    assert list(load_corpus(tmp_path / "out.csv", "train", concepts=None).concepts) == ["rude"]


def test_another_runs_or_a_users_file_is_left_alone(scorer, tmp_path):
    with journal_for(tmp_path / "out.csv", {}), pytest.raises(ConceptXError, match="Another run"):
        scorer.write(tmp_path / "out.csv")
    (tmp_path / "out.csv.resume").write_text("mine")
    with pytest.raises(ConceptXError, match="in the way"):
        scorer.write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv.resume").read_text() == "mine"


def start(*arguments):
    command = [sys.executable, "-m", "conceptx_hub", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_killed_command_resumes(tiny_export, tmp_path, caplog):
    command = ("toxicity", "--file", save_comments(tmp_path / "in.csv", 2100), "--model", tiny_export, "--json")
    journal = tmp_path / "out.csv.resume"
    # Nobody reads what it prints, so it waits once its first chunk is kept.
    with start(*command, "--output", tmp_path / "out.csv") as process:
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") > 1):
            time.sleep(0.05)
        process.kill()
    with caplog.at_level("INFO"):
        printed = run(*command, "--output", tmp_path / "out.csv")
    assert "Resuming after row 1,024 of 2,100" in caplog.text
    assert printed == run(*command, "--output", tmp_path / "unbroken.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv", "unbroken.csv"]


@pytest.mark.parametrize("options", [("--json",), ()])
def test_a_closed_pipe_ends_the_command_quietly(tiny_export, tmp_path, options):
    with start("toxicity", "--file", save_comments(tmp_path / "in.csv", 600), "--model", tiny_export, *options) as head:
        assert head.stdout.readline()
        head.stdout.close()
        lines = head.stderr.read().splitlines()
    assert [line for line in lines if line and not line.startswith(("'in.csv'", "Scoring"))] == []


def test_a_closed_pipe_does_not_cost_the_output_file(tiny_export, tmp_path):
    source, output = save_comments(tmp_path / "in.csv"), tmp_path / "out.csv"
    with start("toxicity", "--file", source, "--model", tiny_export, "--json", "--output", output) as head:
        head.stdout.close()
        assert head.wait() == 0
    assert (open_table(output).length, sorted(tmp_path.iterdir())) == (ROWS, [source, output])
