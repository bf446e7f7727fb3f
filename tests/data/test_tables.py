import gzip
import json
import logging
import subprocess
import sys
import tracemalloc

import pyarrow as pa
import pytest
from pyarrow import parquet

from conceptx_hub import ConceptXError
from conceptx_hub.data.opening import open_table
from conceptx_hub.data.sources import read_prompt_file
from tests.data.reading import THREE, table_of, texts_in

CSV = "id,text\n" + "".join(f'{number},"{text}"\n' for number, text in enumerate(THREE))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize(("name", "pack"), [("a.csv", bytes), ("a.CSV.gz", gzip.compress), ("a.csv.gz", bytes)])
def test_each_encoding_packed_or_not(tmp_path, encoding, name, pack):
    assert texts_in(tmp_path, pack(CSV.encode(encoding)), name) == THREE


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["x £5", "Très bien", "¿Qué?"])
@pytest.mark.parametrize("before", [0, 2**16 - 6, 200_000])
def test_one_accent_is_read_wherever_it_lies(tmp_path, encoding, text, before):
    filler = ["a" * 99] * (before // 100) + ["b" * (before % 100 - 1)] * bool(before % 100)
    assert texts_in(tmp_path, "\n".join(["text", *filler, text]).encode(encoding))[-1] == text


def test_a_stray_null_does_not_decide_the_encoding(tmp_path):
    assert (
        texts_in(tmp_path, "\n".join(["text", "a\0b", *["a" * 99] * 2000, "“naïve” 😀"]).encode())[-1] == "“naïve” 😀"
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Большое спасибо за помощь, всё работает", "cp1251"), ("ご協力ありがとうございました。", "cp932")],
)
def test_another_alphabets_code_page_is_read_and_named(tmp_path, text, encoding):
    assert texts_in(tmp_path, text.encode(encoding), "a.txt") == [text]
    assert encoding[2:] in table_of(tmp_path, None, "a.txt").notes[0]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Post ID,Message,Comments\n1,Hi,12\n2,Hi,1.2K\n3,Hi,N/A\n", "Hi"),
        ("Post,Body\nhttps://example.com/1,Hi\n", "Hi"),
        ("comment,body\nyes,Hi\n", "Hi"),
        ("text,body\n,Hi\n", "Hi"),
        ("id,text,id\n1,Hi,2\n", "Hi"),
        ("text\nhttps://example.com/1\n", "https://example.com/1"),
    ],
)
def test_the_text_column_is_one_that_holds_text(tmp_path, content, text):
    assert set(texts_in(tmp_path, content)) == {text}


def test_it_says_which_column_and_how_many_rows(tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        texts_in(tmp_path, "post,comment\nOne,Two\nOne,Three\n")
        open_table(tmp_path / "comments.csv", quiet=True).text_column()
    assert caplog.messages == ["'comments.csv': Reading 2 rows from the column 'comment', and not from 'post'."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,remark\n1,x\n", "'remark'. Name one with --column"),
        ("a.csv", "title,comments\nHi,12\n", "numbers, not text, in its column 'comments'"),
        ("a.csv", "Message,Comments\nHi,Checked by Sam\n", "both 'Comments' and 'Message'"),
        ("a.csv", "0,comment,Hi there\n1,post,Bye\n", "categories, not text"),
        ("a.csv", "text,text\nx,y\n", "two columns named 'text'"),
        ("a.txt", bytes(range(256)), "not text in UTF-8"),
        ("a.txt", "é\n".encode() + b"a\n" * 50_000 + b"\xe9", "mixes them"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-12], "incomplete gzip"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.pdf", "text", "must end in"),
        ("a.zip", "text", "Unpack it"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(ConceptXError, match=cause):
        texts_in(tmp_path, content, name)


def test_parquet_keeps_both_columns_of_one_name(tmp_path):
    parquet.write_table(pa.table([[1], [b"Hi"], [2.5]], names=["id", "text", "id"]), tmp_path / "a.parquet")
    assert texts_in(tmp_path, None, "a.parquet") == ["Hi"]
    table = table_of(tmp_path, None, "a.parquet")
    assert (next(table.rows())["id_2"], table.schema.field("id_2").type) == (2.5, pa.float64())


def test_reading_needs_no_pandas(tmp_path):
    times = pa.array([1_000_000_001], pa.timestamp("ns"))
    parquet.write_table(pa.table({"text": ["Hi"], "at": times}), tmp_path / "a.parquet")
    script = (
        "import sys\n"
        "class Slim:\n"
        "    def find_spec(name, *_):\n"
        "        if name in ('pandas', 'datasets', 'torch'): raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Slim)\n"
        "import conceptx_hub.data.labels, conceptx_hub.toxicity.file_scoring\n"
        "print(next(conceptx_hub.data.opening.open_table(sys.argv[1]).rows())['at'])"
    )
    shown = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.parquet"], text=True)
    assert shown == "1970-01-01 00:00:01\n"


@pytest.mark.parametrize("name", ["a.csv.gz", "a.txt", "a.jsonl", "a.json"])
def test_a_big_file_is_never_held_whole(tmp_path, name):
    texts = [f"{number} café " + "word " * 2000 for number in range(600)]
    content = {
        "a.csv.gz": lambda: gzip.compress("\n".join(["text", *texts]).encode(), 1),
        "a.txt": lambda: "\n".join(texts),
        "a.jsonl": lambda: "\n".join(json.dumps({"text": text}) for text in texts),
        "a.json": lambda: json.dumps([{"text": text} for text in texts]),
    }
    table_of(tmp_path, content[name](), name)
    tracemalloc.start()
    try:
        assert sum(1 for _ in open_table(tmp_path / name).rows()) == len(texts)
        assert tracemalloc.get_traced_memory()[1] < sum(map(len, texts)) / 2
    finally:
        tracemalloc.stop()


def test_an_instruction_and_its_input_make_one_prompt(tmp_path):
    rows = [{"instruction": "Name a fruit.", "input": ""}, {"instruction": "Translate.", "input": "Good morning"}]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    assert list(read_prompt_file(tmp_path / "a.json")) == ["Name a fruit.", "Translate.\n\nGood morning"]
    assert list(read_prompt_file(tmp_path / "a.json", "input")) == ["", "Good morning"]
