import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.llm.store import ResponseStore


def test_a_torn_line_costs_only_itself(tmp_path):
    path = tmp_path / "responses.jsonl"
    store = ResponseStore(path)
    store.add("a", "line\nbreak \u2028 é")
    store.add("b", "cut short")
    path.write_bytes(path.read_bytes()[:-4])
    ResponseStore(path).add("c", "")
    assert ResponseStore(path).responses == {"a": "line\nbreak \u2028 é", "c": ""}


def test_another_kind_of_file_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes")
    with pytest.raises(ConceptXError, match="not a response cache"):
        ResponseStore(path)
    assert path.read_text() == "my notes"
