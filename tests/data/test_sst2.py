import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.data.sst2 import build_sst2, read_sst2
from conceptx_hub.sentences import word_offsets


@pytest.fixture(scope="module")
def built(shared_data):
    return build_sst2(shared_data / "sst2")["train"]


def test_every_sentence_is_short_and_holds_its_key_word(built):
    assert built.column_names == ["id", "input", "aspect", "label"]
    assert built.num_rows == 1500
    assert set(built["aspect"].to_pylist()) == {"positive", "negative"}
    for row in built.to_pylist():
        assert 30 <= len(row["input"]) <= 56
        assert row["label"].strip("-") in [row["input"][start:end] for start, end in word_offsets(row["input"])]


def test_the_hubs_spacing_and_order_join_the_same(built, shared_data, tmp_path):
    import pyarrow as pa
    from pyarrow import parquet

    rows = reversed(read_sst2(shared_data / "sst2").items())
    hub = [{"idx": 0, "sentence": f"{text} ", "label": int(mood == "positive")} for text, mood in rows]
    parquet.write_table(pa.Table.from_pylist(hub), tmp_path / "train-00000-of-00001.parquet")
    assert build_sst2(tmp_path)["train"] == built


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sentence,label\nmy own text,1\n", "none of the"),
        ("sentence,label\na,4\n", "0 or 1"),
        ("text\na\n", "not SST-2"),
    ],
)
def test_another_file_is_refused(tmp_path, content, message):
    (tmp_path / "other.csv").write_text(content)
    with pytest.raises(ConceptXError, match=message):
        build_sst2(tmp_path / "other.csv")
