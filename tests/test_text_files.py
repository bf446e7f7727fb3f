"""Encodings, and the limits on what is held in one piece."""

import gzip
import io
import json
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from conceptx_hub import ConceptXError, text_files
from conceptx_hub.data.formats import json_values
from conceptx_hub.text_files import naming_encoding
from tests.data.reading import table_of, texts_in

POLISH = ["Dzień dobry, świetny pomysł", "Wcale się z wami nie zgodzę", "Proszę o więcej zdjęć"]
GUESSES = {
    "cp1250": POLISH,
    "iso8859-2": POLISH,
    "cp1254": ["Teşekkürler, çok güzel bir yazı", "Sana katılmıyorum", "Yarın görüşürüz, sağ ol"],
    "mac-roman": ["Très belle journée à la plage", "C’est déjà l’été", "Merci pour ce café"],
    "cp850": ["Schöne Grüße aus München", "Das wäre möglich", "Vielen Dank für alles"],
    "koi8-r": ["Большое спасибо за помощь", "Хорошая статья"],
}


def saved(texts, encoding):
    return "".join(
        f"{number};{text}\r\n" for number, text in zip(["id", *range(9999)], ["text", *texts], strict=False)
    ).encode(encoding)


@pytest.mark.parametrize("encoding", GUESSES)
def test_a_doubtful_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    texts = GUESSES[encoding]
    with pytest.raises(ConceptXError, match=r"its encoding .* save it as UTF-8 \([^)]*\)\.$"):
        texts_in(tmp_path, saved(texts, encoding))
    with naming_encoding(encoding):
        assert texts_in(tmp_path, None) == texts


def test_letters_far_down_a_file_count_too(tmp_path):
    texts = ["It’s fine", *["Plain words " * 10] * 2000, *POLISH]
    with pytest.raises(ConceptXError, match="may be cp1250"):
        texts_in(tmp_path, saved(texts, "cp1250"))


def test_marks_that_code_pages_share_are_no_question(tmp_path):
    assert texts_in(tmp_path, "text\na – b".encode("cp1252")) == ["a – b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_as_such_beside_files_whose_encoding_is_named(tmp_path, encoding):
    texts = ["Привет", "上海 😀"] * 4000
    with naming_encoding("cp1250"):
        assert texts_in(tmp_path, saved(texts, encoding)) == texts


def test_one_bad_byte_does_not_garble_the_rest(tmp_path):
    with pytest.raises(ConceptXError, match="mixes them"):
        texts_in(tmp_path, saved(POLISH, "utf-8") + b"3;caf\xe9 au lait\r\n")


@pytest.mark.parametrize(
    ("name", "start", "piece", "cause"),
    [
        ("a.csv.gz", b"text\n", b"a", "line 2 is over the limit of 32,000,000 characters"),
        ("a.txt.gz", b"", "é ".encode(), "line 1 is over the limit of 32,000,000 characters"),
        ("a.tsv.gz", b'id\ttext\n1\t"', b"a" * 9999 + b"\n", "line 2: a quoted cell is over the limit of 32,000,000"),
        ("a.jsonl.gz", b'{"text": "', b"a", "limit of 32 MB"),
        ("a.json.gz", b"[", b" ", "limit of 32 MB"),
        ("a.xlsx.gz", b"", b"a", "limit of 32 MB"),
    ],
    ids=lambda value: value[:10],
)
def test_a_small_gzip_of_one_huge_line_is_refused_and_never_held(tmp_path, name, start, piece, cause):
    content = gzip.compress(start) + gzip.compress(piece * (10**6 // len(piece))) * 315
    tracemalloc.start()
    try:
        with pytest.raises(ConceptXError, match=cause):
            table_of(tmp_path, content, name)
        assert tracemalloc.get_traced_memory()[1] < 200 * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("rows", "cause"), [([], "a row is over the limit"), (["Hi"] * 9, "limit of 32 MB")])
def test_a_huge_value_in_parquet_is_refused(tmp_path, rows, cause):
    parquet.write_table(pa.table({"text": [*rows, "a" * 33 * 10**6]}), tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(ConceptXError, match=cause):
        table_of(tmp_path, None, "a.parquet")


def test_a_huge_cell_in_a_workbook_is_refused(tmp_path):
    book, content = Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "text", "HUGE"
    book.save(content)
    with ZipFile(content) as small, ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as huge:
        for name in small.namelist():
            huge.writestr(name, small.read(name).replace(b"HUGE", b"a" * 33 * 10**6))
    with pytest.raises(ConceptXError, match="limit of 32 MB"):
        table_of(tmp_path, None, "a.xlsx")


def test_a_big_export_is_read_and_a_huge_text_in_it_is_not(tmp_path, monkeypatch):
    for module in (text_files, json_values):
        monkeypatch.setattr(module, "LONGEST_LINE", 1000)
    texts = [f"Comment {number}" for number in range(20_000)]
    assert texts_in(tmp_path, json.dumps({"messages": [{"text": text} for text in texts]}), "a.json") == texts
    with pytest.raises(ConceptXError, match="line 2: a text is over the limit"):
        table_of(tmp_path, '{"text": "Hi"}\n' + json.dumps({"text": "a" * 10**6}), "a.jsonl")
