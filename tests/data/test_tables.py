import csv
import json

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from conceptx_hub import ConceptXError
from conceptx_hub.data.tables import open_table

TEXTS = ["Hello, you; all", "NA", "007", "=1+1"]
CLEAN = 'id,text\n1,"Hello, you; all"\n2,NA\n3,007\n4,=1+1\n'


def texts_in(tmp_path, content, name="comments.csv", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = open_table(path, **options)
    found = [row[table.text_column(options.get("column"))] for row in table.rows()]
    assert table.length == len(found)
    return found


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("id,text", "ID, Text ").replace(',"', ', "'),
        CLEAN.replace("\n2", "\n\n  \n,\n2"),
        CLEAN.replace("\n", ",\n"),
        "Comments, by date\n\n" + CLEAN,
        "Export of comments,\n,\n" + CLEAN,
        "Comments\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        'sep=;\nid;text\n1;"Hello, you; all"\n2;NA\n3;007\n4;=1+1\n',
        "id\ttext\n1\tHello, you; all\n2\tNA\n3\t007\n4\t=1+1\n",
        "Comment Text\nHello, you; all\nNA\n007\n=1+1",
        "My export\n\ntext\nHello, you; all\nNA\n007\n=1+1",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert texts_in(tmp_path, content) == TEXTS


def test_every_format_gives_the_same_texts(tmp_path):
    assert texts_in(tmp_path, "\n\n".join(TEXTS), "a.TXT") == TEXTS
    assert texts_in(tmp_path, "\n".join(json.dumps({"Text": text}) for text in TEXTS), "a.jsonl") == TEXTS
    parquet.write_table(pa.table({"text": TEXTS}), tmp_path / "b.parquet")
    assert texts_in(tmp_path, (tmp_path / "b.parquet").read_bytes(), "a.parquet") == TEXTS


def test_a_cell_that_looks_like_a_header_does_not_hide_the_rows_above(tmp_path):
    assert texts_in(tmp_path, "id,remark\n1,first\n2,remark\n", column="remark") == ["first", "remark"]
    assert texts_in(tmp_path, "text\nfirst\nnice, comment\nlast, one\n") == ["first", "nice, comment", "last, one"]


def test_empty_and_missing_cells_keep_their_rows(tmp_path):
    assert texts_in(tmp_path, "id,text\n1,\n2\n3,x\n") == ["", None, "x"]
    assert texts_in(tmp_path, 'text\n""\nx\n') == ["", "x"]
    assert texts_in(tmp_path, '{"id": 1}\n{"text": "x"}\n', "a.jsonl") == [None, "x"]


def test_unquoted_tsv_keeps_its_quote_marks(tmp_path):
    assert texts_in(tmp_path, 'text\tid\n"Oh" he said\t1\n"open\t2\n', "a.tsv") == ['"Oh" he said', '"open']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.csv", "id,remark\n1,x\n", "'remark'. Name one with --column"),
        ("a.csv", "id,text\n1,x\n2,one, two\n", "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,x\n', "line 2: a quoted cell"),
        ("a.csv", "text,text\nx,y\n", "two columns named"),
        ("a.csv", "id,text\n1,x\n".encode("utf-32"), "not text in UTF-8"),
        ("a.jsonl", '{"text": "x"}\n[1]\n', "line 2"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.pdf", "text", "must end in"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(ConceptXError, match=cause):
        texts_in(tmp_path, content, name)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text('ab ,;|\t"\né', max_size=12), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert [row["text"] for row in open_table(path).rows()] == texts
