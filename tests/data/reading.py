"""Save a file, and read its texts as a command does."""

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.opening import open_table

THREE = ["You absolute idiot.", "Lovely café, isn’t it?", "Thanks for the help."]


def table_of(folder, content, name="comments.csv", column=None):
    if content is not None:
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(folder / name, column=column)


def texts_in(folder, content, name="comments.csv", column=None):
    table = table_of(folder, content, name, column)
    chosen = table.text_column(column)
    rows = list(table.rows())
    assert table.length == len(rows)
    assert all(list(row) == table.columns for row in rows)
    return [cell_text(row[chosen]) for row in rows]
