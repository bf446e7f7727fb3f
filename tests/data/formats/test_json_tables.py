import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub import ConceptXError
from conceptx_hub.data.formats import json_values as module
from tests.data.reading import THREE, table_of, texts_in

A, B, C = THREE
RECORDS = [{"id": number, "text": text} for number, text in enumerate(THREE)]
LINES = [json.dumps(record) for record in RECORDS]


def reddit(text, *replies):
    listing = {"kind": "Listing", "data": {"children": list(replies)}} if replies else ""
    return {"kind": "t1", "data": {"author": "ann", "body": text, "replies": listing}}


EXPORTS = {
    "array": RECORDS,
    "texts": THREE,
    "texts under a name": {"video": "v1", "comments": THREE},
    "columns": {"text": THREE, "label": [1, 0, 0]},
    "by id": {"a1": {"text": A}, "b2": {"text": B}, "c3": {"text": C}},
    "by id, nested": {"name": "chat", "messages": {"a1": {"text": A}, "b2": {"text": B}, "c3": {"text": C}}},
    "a reply with a message of its own": {"message": "OK", "data": RECORDS},
    "a reply in two parts": {"meta": {"message": "OK"}, "result": {"items": RECORDS}},
    "pages": [{"next": 2, "data": RECORDS[:2]}, {"next": None, "data": RECORDS[2:]}],
    "arrays of records": [RECORDS[:2], RECORDS[2:]],
    "Google Sheets": {"range": "A1:B4", "values": [["id", "text"], *([str(n), t] for n, t in enumerate(THREE))]},
    "rows under a header": [["id", "text"], *enumerate(THREE)],
    "Discord": {
        "guild": {"name": "g"},
        "channel": {"name": "c", "topic": None},
        "messages": [{"content": text, "author": {"name": "a"}, "embeds": [{"text": "no"}]} for text in THREE],
    },
    "Slack": [{"type": "message", "text": text, "blocks": [{"text": "no"}], "replies": [{"ts": 1}]} for text in THREE],
    "Telegram": {
        "name": "chat",
        "messages": [
            {"text": [A[:4], {"type": "bold", "text": A[4:]}], "text_entities": [{"type": "plain", "text": "no"}]},
            {"text": B},
            {"text": C},
        ],
    },
    "all of Telegram": {
        "contacts": {"list": [{"name": "ann"}]},
        "chats": {"list": [{"name": "x", "messages": RECORDS[:1]}, {"name": "y", "messages": RECORDS[1:]}]},
    },
    "Messenger": {"participants": [{"name": "ann"}], "messages": [{"content": text} for text in THREE]},
    "Reddit": {"kind": "Listing", "data": {"children": [reddit(A, reddit(B)), reddit(C)]}},
    "YouTube": {"items": [{"snippet": {"textDisplay": "<b>no</b>", "textOriginal": text}} for text in THREE]},
    "Twitter": [{"tweet": {"id": "1", "full_text": text}} for text in THREE],
    "Teams": {"value": [{"body": {"contentType": "text", "content": text}} for text in THREE]},
    "threads": [{"text": A, "replies": [{"text": B, "replies": [{"text": C}]}]}],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_messages(tmp_path, name):
    assert texts_in(tmp_path, json.dumps(EXPORTS[name], indent=1), "a.json") == THREE


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
@pytest.mark.parametrize("rows", [1, 3])
def test_each_layout_of_pandas(tmp_path, orient, columns, rows):
    content = pd.DataFrame(RECORDS[:rows])[columns].to_json(orient=orient)
    assert texts_in(tmp_path, content, "a.json") == THREE[:rows]
    unusual = content.replace('"text"', '"remark"')
    assert texts_in(tmp_path, unusual, "a.json", "remark") == THREE[:rows]
    with pytest.raises(ConceptXError, match=r"'remark'\. Name one"):
        texts_in(tmp_path, unusual, "a.json")


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [
        "\r\n\r\n".join(LINES),
        ",\n".join(LINES) + ",\n",
        "[" + ",".join(LINES) + ",]",
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        "// exported today\n" + "\n".join(LINES),
        "```json\n" + json.dumps(RECORDS) + "\n```\n",
        json.dumps([record | {"score": float("nan")} for record in RECORDS]),
        json.dumps({"comments": RECORDS}),
    ],
)
def test_json_as_people_save_it(tmp_path, content, name):
    assert texts_in(tmp_path, content, name) == THREE


def test_json_lines_stay_a_row_a_line_and_say_what_is_not_read(tmp_path):
    table = table_of(tmp_path, json.dumps(EXPORTS["threads"][0]) + '\n{"id": 1}', "a.jsonl")
    assert [row["text"] for row in table.rows()] == [A, None]
    assert "not read. For those, name the column 'replies.text'" in table.notes[0]
    assert texts_in(tmp_path, None, "a.jsonl", "replies.text")[0] == B


def test_two_lists_are_a_question_with_an_answer(tmp_path):
    content = json.dumps({"posts": [{"text": "A post"}], "notes": RECORDS})
    with pytest.raises(ConceptXError, match=r"Name 'posts.text' or 'notes.text' with --column"):
        texts_in(tmp_path, content, "a.json")
    assert texts_in(tmp_path, content, "a.json", "notes.text") == THREE


def test_a_nested_field_can_be_named(tmp_path):
    content = json.dumps([{"first": {"text": "no"}, "second": {"text": text}} for text in THREE])
    with pytest.raises(ConceptXError, match=r"both 'first.text' and 'second.text'"):
        texts_in(tmp_path, content, "a.json")
    assert texts_in(tmp_path, content, "a.json", "second.text") == THREE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"text": "x"}\n[1]\n', "item 2"),
        ('{"text": "x"}\n{"text": "cut sho', "line 2: this is not valid JSON"),
        ("{'text': 'x'}", "double quotes"),
        ('[{"text": "x"},', "not closed"),
        ('["id", "text"]\n["1", "Hi"]', "arrays for rows"),
        ("[" * 100_000, "too deeply nested"),
        ('{"comments": [{"id": 1, "remark": "x"}]}', "'id', 'remark'. Name one"),
        ('[{"text": ["a", "b"]}]', "lists or objects, not text"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(ConceptXError, match=cause):
        texts_in(tmp_path, content, "a.json")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=6), st.integers(1, 9), st.sampled_from([None, 1]))
def test_streaming_agrees_with_the_json_module_wherever_blocks_end(tmp_path_factory, values, block, indent):
    path = tmp_path_factory.getbasetemp() / "streamed.json"
    path.write_text(json.dumps(values, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_BLOCK", block)
        assert list(module.json_values(path)) == values
        assert list(module.json_values(path, open_arrays=False)) == [values]
