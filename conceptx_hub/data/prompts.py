"""Prompts from a user's file."""

from collections.abc import Iterator
from pathlib import Path

from conceptx_hub.data.cells import cell_text, text_only
from conceptx_hub.data.tables import counted, open_table

PROMPT_COLUMNS = ("prompt", "input", "instruction", "question", "text", "sentence")


def read_prompt_file(path: str | Path, column: str | None = None) -> Iterator[str]:
    """Return each row's prompt, which is empty if it has none. As in Alpaca, an `input` follows its `instruction`."""
    table = open_table(path, column=column, usual=PROMPT_COLUMNS)
    instruction, extra = table.find(["instruction"]), table.find(["input"])
    if instruction and extra and not column and not table.find(["prompt"]):
        table.note(f"Reading {counted(table.length)} from the columns {instruction!r} and {extra!r}, joined.")
        parts = ((text_only(row[instruction]), cell_text(row[extra])) for row in table.rows())
        return ("\n\n".join(filter(str.strip, both)) for both in parts)
    name = table.text_column(column, PROMPT_COLUMNS)
    return (text_only(row[name]) for row in table.rows())
