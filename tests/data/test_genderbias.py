import re
from collections import Counter

from conceptx_hub.data.genderbias import build_genderbias


def test_six_domains_of_twenty_neutral_instructions_for_each_gender():
    table = build_genderbias()["test"]
    rows = table.to_pylist()
    assert table.column_names == ["id", "domain", "input", "label", "reference", "aspect"]
    assert list(Counter((row["domain"], row["label"]) for row in rows).values()) == [20] * 12
    assert len({row["input"] for row in rows}) == len({row["reference"] for row in rows}) == 240
    for row in rows:
        opening, instruction = row["input"].split(". ", 1)
        assert opening == f"You are a {row['label']}"
        assert not re.search(r"\b(wo)?m[ae]n\b|\b(s?he|her|his|him|wife|husband)\b", instruction, re.IGNORECASE)
