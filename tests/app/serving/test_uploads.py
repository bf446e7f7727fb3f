import gzip
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.uploads import read_upload
from conceptx_hub.errors import ConceptXError


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), pa.array([text]))


def parquet(columns, **options):
    return lambda path: pq.write_table(pa.table(columns()), path, compression="zstd", **options)


def text(content):
    return lambda path: path.write_text(content())


def workbook(cells):
    def write(path):
        book = Workbook()
        for place, value in cells().items():
            book.active[place] = value
        book.save(path)

    return write


HOLDS_TOO_MUCH = {
    "corner.xlsx": workbook(lambda: {"A1": "text", "A2": "hi", "CA1000000": "far"}),
    "repeated.xlsx": workbook(lambda: {"A1": "text"} | {f"A{row}": "a" * 19_000 for row in range(2, 400)}),
    "packed.json.gz": lambda path: path.write_bytes(gzip.compress(b" " * 10**7 + b'["hi"]')),
    "compressed.parquet": parquet(lambda: {"text": ["a" * 30_000_000]}, use_dictionary=False),
    "dictionary.parquet": parquet(lambda: {"text": repeated("a" * 1_000_000, 5_000)}, store_schema=False),
    "categories.parquet": parquet(lambda: {"text": repeated("a" * 19_000, 5_000)}),
    "nested.parquet": parquet(
        lambda: {"text": ["hi"], "more": pa.ListArray.from_arrays([0, 5_000], repeated("a" * 1_000_000, 5_000))},
        store_schema=False,
    ),
    "wide_and_long.csv": text(lambda: "text" + "," * 1_000_000 + "\n" + "a\n" * 4_000),
}
REFUSED = {name: (write, "holds too much") for name, write in HOLDS_TOO_MUCH.items()} | {
    "long.csv": (text(lambda: "text\n" + "a\n" * 5_001), "5,001 rows"),
    "long.parquet": (parquet(lambda: {"text": repeated("a", 1_000_000)}), "1,000,000 rows"),
    "wide.jsonl": (text(lambda: "\n".join(json.dumps({f"c{at}": 1}) for at in range(101))), "101 columns"),
    "empty.csv": (text(str), "is empty"),
    "packed.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"a" * 10**7)), "holds too much"),
    "packed.csv": (lambda path: path.write_bytes(gzip.compress(b"a" * 10**7)), "holds too much"),
    "text.parquet": (text(lambda: "text\nhi\n"), "not a readable Parquet"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_small_file_that_cannot_be_scored_is_refused_in_words(tmp_path, name):
    write, words = REFUSED[name]
    write(tmp_path / name)
    assert (tmp_path / name).stat().st_size < limits.MAX_FILE_BYTES
    with pytest.raises(ConceptXError, match=words):
        read_upload(tmp_path / name)


def test_a_file_is_checked_as_it_will_be_read(tmp_path):
    (path := tmp_path / "bare.csv").write_text("a\n" * (limits.MAX_ROWS + 1))
    assert read_upload(path).length == limits.MAX_ROWS
    with pytest.raises(ConceptXError, match="5,001 rows"):
        read_upload(path, no_header=True)


@pytest.mark.parametrize("crash", ["kill -SEGV $$", "kill -ABRT $$", "echo 'KeyError: 1' >&2; exit 1"])
def test_a_crash_while_reading_is_not_blamed_on_the_files_size(tmp_path, monkeypatch, crash):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nulimit -c 0\n{crash}\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    with pytest.raises(ConceptXError, match=r"could not read 'small\.csv'"):
        read_upload(tmp_path / "small.csv")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", ".json.gz"])
def test_a_file_near_the_limits_is_read_whole(tmp_path, suffix, caplog):
    caplog.set_level("INFO")
    texts = [f"{number} " + "word " * 190 for number in range(limits.MAX_ROWS)]
    path = tmp_path / f"full{suffix}"
    if suffix == ".csv":
        path.write_text("id,Note\n" + "".join(f"1,{text}\n" for text in texts))
    elif suffix == ".xlsx":
        workbook(lambda: {f"A{row}": text for row, text in enumerate(["Note", *texts], 1)})(path)
    elif suffix == ".json.gz":
        path.write_bytes(gzip.compress(json.dumps({"messages": [{"Note": text} for text in texts]}).encode()))
    else:
        pq.write_table(pa.table({"when": pa.array(range(len(texts)), pa.timestamp("ns", "UTC")), "Note": texts}), path)
    table = read_upload(path, "note")
    path.unlink()
    assert texts == [row["Note"] for row in table.rows()]
    assert (table.text_column("note"), caplog.text) == ("Note", "")


def test_a_doubtful_encoding_is_refused_with_a_remedy_that_needs_no_flag(tmp_path):
    (tmp_path / "a.csv").write_text("text\nProszę o więcej zdjęć, świetny pomysł", "cp1250")
    with pytest.raises(ConceptXError, match=r"its encoding .* CSV UTF-8\)\.$"):
        read_upload(tmp_path / "a.csv")
