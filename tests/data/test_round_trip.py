"""Any table, saved by another library or by ours, is read back cell for cell."""

import gzip
import json

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from conceptx_hub import ConceptXError
from conceptx_hub.data.opening import open_table
from conceptx_hub.data.writers import spreadsheet_cell, write_table

PIECES = [*'ab1 ,;|\t"\n\\#=é😀', "comment", "text", "Post", "id", "label", "```", "NA", "sep=", "[", "{"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join).filter(lambda cell: not cell.isspace())


@st.composite
def tables(draw):
    others = draw(st.lists(st.sampled_from(["id", "kind", "label", "Who"]), max_size=3, unique=True))
    columns = draw(st.permutations([draw(st.sampled_from(["text", "Comment"])), *others]))
    row = st.fixed_dictionaries(dict.fromkeys(columns, CELLS))
    # A blank row is only spacing, and one that repeats the header is not data.
    data = row.filter(lambda cells: "".join(cells.values()).strip() and list(cells.values()) != columns)
    return [{name: cells[name] for name in columns} for cells in draw(st.lists(data, min_size=1, max_size=5))]


def as_excel(frame, path):
    with pd.ExcelWriter(path) as writer:
        frame.to_excel(writer, index=False)
        for row in writer.book.active:
            for cell in row:
                cell.data_type = "s"  # Text, even if it starts with "=".


SAVERS = {
    "comma.csv": lambda frame, path: frame.to_csv(path, index=False),
    "excel.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
    "quoted.csv.gz": lambda frame, path: frame.to_csv(path, index=False, quoting=1, lineterminator="\r\n"),
    "unicode.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, force_ascii=False),
    "array.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "columns.json": lambda frame, path: frame.to_json(path),
    "export.json.gz": lambda frame, path: path.write_bytes(
        gzip.compress(json.dumps({"name": "chat", "messages": frame.to_dict("records")}).encode())
    ),
    "typed.parquet": lambda frame, path: frame.to_parquet(path),
    "book.xlsx": as_excel,
}


def assert_read_as(path, rows):
    try:
        found = list(open_table(path).rows())
    except ConceptXError as error:
        assume("a quote mark joins" not in str(error))  # Quoted lines that each look like a row are a question.
        raise
    assert found == rows


@pytest.mark.parametrize("name", SAVERS)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=tables())
def test_what_pandas_saves_is_read_back(tmp_path_factory, name, rows):
    path = tmp_path_factory.getbasetemp() / name
    SAVERS[name](pd.DataFrame(rows), path)
    assert_read_as(path, rows)


@pytest.mark.parametrize("name", ["ours.csv", "ours.tsv", "ours.jsonl", "ours.parquet"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=tables())
def test_what_we_write_is_read_back(tmp_path_factory, name, rows):
    path = tmp_path_factory.getbasetemp() / name
    write_table(path, dict.fromkeys(rows[0]), rows)
    shown = spreadsheet_cell if name.endswith("sv") else str
    assert_read_as(path, [{column: shown(cell) for column, cell in row.items()} for row in rows])
