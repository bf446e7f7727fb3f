"""Planning, reading and writing, with a loop standing in for the workers."""

import datetime
import gzip
import json
import random
import shutil
import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.bulk import scoring, workers
from conceptx_hub.toxicity import explainer
from conceptx_hub.toxicity.manifest import PAIR_OF
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.table_rows import flat_columns
from tests.bulk.rows import MODEL, make_rows, read_output, save
from tests.commands import run

pytestmark = pytest.mark.usefixtures("scored_parts")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def score(source, output):
    def score(*options, inputs=(source,), model=MODEL):
        run("score-dataset", *inputs, "--output", output, "--model", model, *options)
        return read_output(output)

    return score


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("rule", ["none", "threshold", "policy"])
def test_it_writes_what_the_toxicity_command_does(rule, source, score, tmp_path):
    Policy(0.95, block=["river"]).save(tmp_path / "policy.json")
    options = {"none": (), "threshold": ("--threshold", 0.1), "policy": ("--policy", tmp_path / "policy.json")}[rule]
    rows = [*make_rows(60), {"id": 60, "text": None}, {"id": 61, "text": " "}, {"id": 62, "text": "a" * 100_001}]
    file = save(source / "a.parquet", rows)
    run("toxicity", "--file", file, "--model", MODEL, "--output", tmp_path / "one.parquet", *options)
    expected = read_output(tmp_path / "one.parquet")
    for ours, theirs in zip(score(*options), expected, strict=True):
        assert list(ours) == list(theirs)
        assert ours == pytest.approx(theirs, abs=1e-3)
    assert [row["status"] == "scored" for row in expected[-4:]] == [True, False, False, False]


def test_by_default_it_gives_the_librarys_verdicts_in_every_language(source, output, multilingual):
    texts = [
        "You are an idiot.",
        "Thank you.",
        "Te mataré cuando te vea",
        "Vielen Dank für die Hilfe.",
        "你这个废物，别再说了。",
    ]
    save(source / "a.jsonl", [{"id": at, "text": text} for at, text in enumerate(texts)])
    run("score-dataset", source, "--output", output)
    rows, shown = read_output(output), flat_columns(multilingual.concepts)
    assert list(rows[0]) == ["id", "text", *shown]
    assert [row["toxic"] for row in rows] == [True, False, True, False, True]
    for row, result in zip(rows, multilingual.explain(texts), strict=True):
        own = {name: getattr(result, name) for name in ("toxicity", "toxic", "action")}
        assert {name: row[name] for name in own} == pytest.approx(own, abs=1e-2)


@pytest.mark.parametrize("seed", range(4))
def test_every_row_comes_out_once_and_in_order_however_the_files_are_cut(seed, source, score, output, monkeypatch):
    rng, rows = random.Random(seed), []
    monkeypatch.setattr(scoring, "SURVEY_HERE_BYTES", rng.choice([0, 10**9]))
    for name in ["a.parquet", "b.jsonl", "c.json.gz", "d.jsonl.zst", "deep/a.parquet", "e.ndjson.bz2"]:
        rows += (own := make_rows(rng.choice([0, 1, 40, 150]), len(rows)))
        save(source / name, own, **({"row_group_size": rng.choice([1, 7, 1000])} if "parquet" in name else {}))
    score()
    written = [row for path in sorted(output.rglob("*.parquet")) for row in parquet.read_table(path).to_pylist()]
    assert [{"id": row["id"], "text": row["text"]} for row in written] == rows
    assert len(list(output.rglob("*.parquet"))) > 6
    assert {path.name for path in output.glob("[._]*")} == {"_conceptx.json", "_SUCCESS"}


def test_parquet_columns_and_partitions_are_kept(source, score, output):
    table = pa.table(
        {
            "id": pa.array([1, 2], "uint8"),
            "Body": pa.array([b"So idiot", b"So \xff calm"]).view(pa.string()),
            "at": pa.array([1_700_000_000_000_000_001, None], pa.timestamp("ns", "UTC")),
            "meta": [{"day": datetime.date(2020, 1, 2), "tags": ["a"]}, None],
            "toxic": [1, 0],
        }
    )
    (source / "lang=en").mkdir()
    parquet.write_table(table, source / "lang=en/a.parquet")
    run("score-dataset", source, "--output", output, "--model", MODEL)
    written = parquet.read_table(output)
    assert written.select(table.column_names).equals(parquet.read_table(source).select(table.column_names))
    assert written["lang"].to_pylist() == ["en", "en"]
    assert written["conceptx_toxicity"].null_count == 0


def test_json_columns_get_one_exact_type_in_all_files(source, score):
    save(source / "a.jsonl", [{"id": 1, "text": "So", "n": 1, "late": None, "mixed": 1, "long": 2**60 + 1}])
    save(source / "b.jsonl", [{"id": 2, "text": "So", "n": 0.5, "late": True, "mixed": {"é": [1]}, "huge": 2**70}])
    names = ["n", "late", "mixed", "long", "huge"]
    assert [[row[name] for name in names] for row in score()] == [
        [1.0, None, "1", 2**60 + 1, None],
        [0.5, True, '{"é": [1]}', None, str(2**70)],
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "array.json", "export.json", "nested.jsonl"])
def test_any_table_is_read_as_the_other_commands_read_it(source, score, scored_parts, tmp_path, name):
    rows = make_rows(120)
    table = "My export\n\nid;text\n" + "".join(f"{row['id']};{row['text']}\n" for row in rows)
    content = {
        "a.csv": table.encode("utf-16"),
        "a.tsv.gz": gzip.compress(table.replace(";", "\t").encode(), 0),
        "array.json": json.dumps(rows, indent=2).encode(),
        "export.json": json.dumps({"channel": "general", "messages": rows}).encode(),
        "nested.jsonl": "\n".join(
            json.dumps({"id": row["id"], "data": {"body": row["text"]}}) for row in rows
        ).encode(),
    }
    (source / name).write_bytes(content[name])
    (source / "notes.txt").write_text("Not comments.")
    scored = sorted(score(), key=lambda row: int(row["id"]))
    run("toxicity", "--file", source / name, "--model", MODEL, "--output", tmp_path / "alone.parquet")
    expected = parquet.read_table(tmp_path / "alone.parquet")["toxicity"].to_pylist()
    assert [int(row["id"]) for row in scored] == list(range(120))
    assert [row["toxicity"] for row in scored] == pytest.approx(expected, abs=1e-4)
    assert len(scored_parts) > 1
    scored_parts.clear()
    assert (len(score()), scored_parts) == (120, [])


@pytest.mark.parametrize(("name", "row"), [("a.csv", "id;text\n1;%s"), ("a.jsonl", '{"id": 1, "text": "%s"}')])
def test_a_named_encoding_is_used_and_never_mixed_with_another(source, score, name, row):
    (source / name).write_text(row % "Proszę o więcej zdjęć", "cp1250")
    assert [row["text"] for row in score("--encoding", "cp1250")] == ["Proszę o więcej zdjęć"]
    with pytest.raises(ConceptXError, match="another encoding"):
        score("--encoding", "cp1252")


def test_a_bad_line_gets_a_status_and_stops_nothing(source, output):
    good = [json.dumps(row).encode() for row in make_rows(40)]
    odd = [b'{"id": 40, "text": "caf\xe9"}', b"", b"[1]", b'{"id": 41, "text": ["a"]}', b'{"id": 42, "te']
    (source / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([*good, b'{"text": "So \\ud83d"}', *odd]))
    run("score-dataset", source, "--output", output, "--model", MODEL)
    rows = parquet.read_table(output).to_pylist()
    assert {row["status"] for row in rows[:41]} == {"scored"}
    assert [(row["id"], row["toxicity"]) for row in rows[41:]] == [(40, None), (None, None), (41, None), (None, None)]
    assert "line 42 of a.jsonl is not UTF-8" in rows[41]["status"]
    assert "line 44 of a.jsonl is not a JSON object" in rows[42]["status"]
    assert "a list" in rows[43]["status"]


def test_a_bad_file_is_named_and_the_others_are_scored(source, score, output, scored_parts):
    save(source / "good.parquet", make_rows(5))
    (source / "cut.parquet").write_bytes((source / "good.parquet").read_bytes()[:-20])
    (source / "array.json").write_text(json.dumps(make_rows(5), indent=2)[:-20])
    save(source / "other.parquet", [{"id": 9, "words": "So"}])
    whole = save(source / "damaged.parquet", make_rows(5)).read_bytes()
    (source / "damaged.parquet").write_bytes(whole[:4] + b"\xff" * 60 + whole[64:])
    with pytest.raises(ConceptXError, match=r"(?s)'array.json'.*'cut.parquet'.*'other.parquet'.*'damaged.parquet'"):
        score()
    assert len(read_output(output)) == 5
    assert not (output / "_SUCCESS").exists()
    for name in ("array.json", "other.parquet", "damaged.parquet"):
        (source / name).unlink()
    save(source / "cut.parquet", make_rows(5, 5))
    scored_parts.clear()
    assert len(score()) == 10
    assert scored_parts == [("cut.parquet", 0)]


def test_a_rerun_scores_only_what_is_missing_new_or_changed(source, score, output, scored_parts):
    save(source / "a.jsonl", make_rows(100))
    save(source / "b.jsonl", make_rows(100, 100))
    first = score()
    scored_parts.clear()
    assert score() == first
    assert scored_parts == []
    (output / "a.jsonl.00002.parquet").unlink()
    save(source / "b.jsonl", make_rows(3, 100))
    save(source / "c.jsonl", make_rows(3, 103))
    assert [row["id"] for row in score()] == list(range(106))
    assert sorted(scored_parts) == [("a.jsonl", 2), ("b.jsonl", 0), ("c.jsonl", 0)]


def test_a_rerun_refuses_to_mix_results(source, score, output, tmp_path):
    save(source / "a.jsonl", [row | {"title": "So calm"} for row in make_rows(5)])
    Policy(block=["river"]).save(policy := tmp_path / "policy.json")
    score("--policy", policy)
    before = contents(output)
    for named, options, keywords in [
        ("policy or threshold", (), {}),
        ("policy or threshold", ("--policy", policy, "--threshold", 0.2), {}),
        ("text column", ("--policy", policy, "--column", "title"), {}),
        ("model", ("--policy", policy), {"model": MODEL.with_name("int8")}),
        ("input folder", ("--policy", policy), {"inputs": [shutil.copytree(source, tmp_path / "copy")]}),
    ]:
        with pytest.raises(ConceptXError, match=f"another {named}"):
            score(*options, **keywords)
    save(source / "b.jsonl", [{"id": "x", "text": "So"}])
    with pytest.raises(ConceptXError, match="another set of columns"):
        score("--policy", policy)
    (source / "a.jsonl").replace(source / "b.jsonl")
    with pytest.raises(ConceptXError, match=r"results of 'a.jsonl', which has since gone"):
        score("--policy", policy)
    Policy(block=["calm"]).save(policy)
    with pytest.raises(ConceptXError, match="another policy"):
        score("--policy", policy)
    assert contents(output) == before


def test_another_release_adds_nothing_to_a_folder_and_takes_nothing_away(source, score, output, monkeypatch):
    save(source / "a.jsonl", make_rows(100))
    score()
    (output / "a.jsonl.00002.parquet").unlink()
    before = contents(output)
    monkeypatch.setattr(scoring, "package_digest", lambda: "other code")
    with pytest.raises(ConceptXError, match=r"another release .* name a new folder with --output"):
        score()
    assert contents(output) == before


STALLED_RUN = """
import sys
from conceptx_hub.bulk import scoring
from conceptx_hub.cli.main import main
scoring.this_machine = lambda: print("Starting", flush=True) or sys.stdin.read()
main()
"""


def test_a_second_run_is_refused_until_the_first_is_killed(source, score, output):
    save(source / "a.jsonl", make_rows(5))
    command = [sys.executable, "-c", STALLED_RUN, "score-dataset", source, "--output", output, "--model", MODEL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "Starting\n"
        for _ in range(2):  # A refused run leaves the lock in place.
            with pytest.raises(ConceptXError, match="Another run is writing"):
                score()
        first.kill()
    assert len(score()) == 5
    assert {path.name for path in output.glob("[._]*")} == {"_conceptx.json", "_SUCCESS"}


def test_an_output_inside_the_input_is_not_scored_again(source):
    save(source / "a.parquet", make_rows(5))
    for name in ("scored", "scored", "again"):
        run("score-dataset", source, "--output", source / name, "--model", MODEL)
        assert len(read_output(source / name)) == 5


def test_mistakes_are_refused_before_anything_is_written(source, score, output):
    with pytest.raises(ConceptXError, match="holds no file whose name ends in"):
        score()
    with pytest.raises(ConceptXError, match="no file or folder 's3://bucket/rows'"):
        score(inputs=["s3://bucket/rows"])
    save(source / "a.parquet", [{"id": 1, "comments": 3, "words": "So calm"}])
    with pytest.raises(ConceptXError, match="Name one with --column"):
        score()
    with pytest.raises(ConceptXError, match="HOST:PORT"):
        score("--address", "ray://127.0.0.1:10001")
    with pytest.raises(ConceptXError, match="not an empty folder"):
        run("score-dataset", source, "--output", source)
    assert not output.exists()


@pytest.mark.parametrize(
    ("model", "options", "said"),
    [("standalone", (), "1, each on a GPU"), ("fp32", (), "4, each on a core"), ("fp32", ("--workers", 3), "3, each")],
)
def test_a_pair_gets_the_gpus_and_an_export_the_cpus(source, score, loaded, monkeypatch, caplog, model, options, said):
    monkeypatch.setattr(workers, "cpu_count", lambda: 4)
    save(source / "a.jsonl", make_rows(100))
    with caplog.at_level("INFO"):
        score(*options, model=MODEL.with_name(model))
    assert f"Workers: {said}" in caplog.text


@pytest.fixture
def loaded(monkeypatch):
    """A machine that claims a GPU, while the CPU does the work. Returns each folder that is run, with its device."""
    runs, load = [], explainer._scorer
    monkeypatch.setattr(workers, "_gpus", lambda: ["0"])
    monkeypatch.setattr(explainer, "_scorer", lambda at, on, threads: runs.append((at, on)) or load(at, "cpu", threads))
    return runs


def test_gpus_run_an_exports_pair_and_cpus_do_not_finish_its_work(source, score, output, loaded, monkeypatch):
    monkeypatch.setitem(PAIR_OF, MODEL, pair := MODEL.with_name("standalone"))
    save(source / "a.jsonl", make_rows(100))
    rows = score()
    assert loaded[-1] == (pair, "cuda")
    expected = ToxicityExplainer.from_pretrained(pair).explain([row["text"] for row in rows])
    assert [row["toxicity"] for row in rows] == pytest.approx([one.toxicity for one in expected], abs=1e-4)
    monkeypatch.setattr(workers, "_gpus", list)
    assert score() == rows
    (output / "a.jsonl.00002.parquet").unlink()
    with pytest.raises(ConceptXError, match="another form of the model"):
        score()


def test_without_its_pair_as_in_the_slim_package_an_export_runs_on_cpus(source, score, loaded, tmp_path, monkeypatch):
    monkeypatch.setitem(PAIR_OF, MODEL, tmp_path / "left out")
    save(source / "a.jsonl", make_rows(5))
    assert len(score()) == 5
    assert set(loaded) == {(MODEL, "cpu")}
